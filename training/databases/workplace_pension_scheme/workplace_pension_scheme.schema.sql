CREATE TABLE spons (sp_id INTEGER PRIMARY KEY,
  sp_name TEXT,
  sect TEXT,
  mtch_pc REAL
);
CREATE TABLE mbr (m_id INTEGER PRIMARY KEY,
  f_name TEXT,
  l_name TEXT,
  gndr TEXT,
  b_dt TEXT,
  sp_id INTEGER REFERENCES spons(sp_id),
  sal INTEGER,
  ret_age INTEGER,
  st TEXT,
  j_dt TEXT
);
CREATE TABLE fnd (f_cd TEXT PRIMARY KEY,
  f_name TEXT,
  ast TEXT,
  rsk INTEGER,
  amc REAL,
  esg INTEGER,
  mgr TEXT
);
CREATE TABLE ctrb (id INTEGER PRIMARY KEY, m_id INTEGER REFERENCES mbr(m_id),
  f_cd TEXT REFERENCES fnd(f_cd),
  dt TEXT,
  amt REAL,
  typ TEXT
);
CREATE TABLE wdrl (id INTEGER PRIMARY KEY, m_id INTEGER REFERENCES mbr(m_id),
  f_cd TEXT REFERENCES fnd(f_cd),
  dt TEXT,
  amt REAL,
  tax REAL,
  typ TEXT
);
CREATE TABLE swtch (id INTEGER PRIMARY KEY, m_id INTEGER REFERENCES mbr(m_id),
  fr_cd TEXT REFERENCES fnd(f_cd),
  to_cd TEXT REFERENCES fnd(f_cd),
  dt TEXT,
  amt REAL,
  typ TEXT
);
CREATE TABLE perf (f_cd TEXT REFERENCES fnd(f_cd),
  yr INTEGER,
  rtn REAL,
  bmk REAL,
  rnk INTEGER
);
CREATE TABLE benef (b_id INTEGER PRIMARY KEY,
  m_id INTEGER REFERENCES mbr(m_id),
  b_name TEXT,
  rel TEXT,
  shr INTEGER
);
INSERT INTO spons VALUES (1,'Dunmore Foundry','Manufacturing',5),(2,'Alder Care Group','Health',3),(3,'Pixel Harbour','Software',8);
INSERT INTO mbr VALUES (1,'Gordon','Leith','M','1956-03-12',1,38500,65,'RET','1984-09-03'),(2,'Chloe','Amadi','F','1991-07-25',3,72000,60,'ACT','2018-02-01'),(3,'Rita','Sandoval','F','1972-11-08',2,24100,67,'DEF','2006-05-15');
INSERT INTO fnd VALUES ('GEQ','Global Growth','Equity',6,0.45,0,'Harlan Price'),('GLT','Steady Gilt','Bond',2,0.15,0,'Mina Cho'),('GRN','Green Future','Equity',5,0.6,1,'Mina Cho');
INSERT INTO ctrb VALUES (1,2,'GRN','2022-04-28',480,'EE'),(2,2,'GEQ','2022-04-28',480,'ER'),(3,3,'GLT','2015-12-18',2000,'AVC');
INSERT INTO wdrl VALUES (1,1,'GLT','2021-04-06',41000,0,'LUMP'),(2,1,'GLT','2022-05-01',900,180,'INC'),(3,3,'GEQ','2020-08-14',5000,1000,'ILL');
INSERT INTO swtch VALUES (1,1,'GEQ','GLT','2016-03-12',88000,'AUTO'),(2,2,'GEQ','GRN','2021-11-02',12500,'WEB'),(3,3,'GEQ','GLT','2020-03-20',19000,'POST');
INSERT INTO perf VALUES ('GEQ',2021,18.2,19.5,2),('GLT',2022,-21.4,-23.8,9),('GRN',2021,22.7,19.5,1);
INSERT INTO benef VALUES (1,1,'Moira Leith','Spouse',100),(2,3,'Nico Sandoval','Child',50),(3,2,'Ada Amadi','Parent',100);
