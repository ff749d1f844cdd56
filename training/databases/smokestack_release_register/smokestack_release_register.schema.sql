CREATE TABLE sctr (sid INTEGER PRIMARY KEY,
  nm TEXT
);
INSERT INTO sctr VALUES (1,'cement'),(2,'paper'),(3,'power generation');
CREATE TABLE fac (fid INTEGER PRIMARY KEY,
  nm TEXT,
  prnt TEXT,
  sid INTEGER REFERENCES sctr(sid),
  cty TEXT,
  zip TEXT,
  emp INTEGER,
  yr_op INTEGER,
  stk_ht REAL,
  stat TEXT,
  url TEXT
);
INSERT INTO fac VALUES (1,'Greystone Works','Atlas Minerals',1,'Dunmore','40112',310,1964,95,'O','www.greystone.example'),(2,'Alder Mill','Fibrex',2,'Kelso Falls','40877',180,1981,60,'O',NULL),(3,'Marsh Point','Volta Energy',3,'Dunmore','40115',95,1972,210,'C','www.marshpoint.example');
CREATE TABLE plt (pid INTEGER PRIMARY KEY,
  nm TEXT,
  frml TEXT,
  grp TEXT,
  gwp REAL,
  tax_rt REAL
);
INSERT INTO plt VALUES (1,'methane','CH4','greenhouse gas',28,12),(2,'sulphur dioxide','SO2','acid gas',0,85),(3,'zinc','Zn','metal',0,400);
CREATE TABLE air_rel (fid INTEGER REFERENCES fac(fid),
  pid INTEGER REFERENCES plt(pid),
  yr INTEGER,
  amt REAL,
  mthd TEXT,
  rnk INTEGER
);
INSERT INTO air_rel VALUES (1,2,2019,840,'M',6),(3,1,2018,2100,'C',2),(2,2,2020,96,'E',41);
CREATE TABLE wtr_dis (fid INTEGER REFERENCES fac(fid),
  pid INTEGER REFERENCES plt(pid),
  yr INTEGER,
  amt REAL,
  mthd TEXT,
  rcv TEXT,
  rnk INTEGER
);
INSERT INTO wtr_dis VALUES (2,3,2019,1.8,'M','Alder River',3),(3,3,2018,0.4,'E','Dunmore Bay',19),(2,3,2020,1.1,'M','Alder River',7);
CREATE TABLE permit (pmt_no TEXT PRIMARY KEY,
  fid INTEGER REFERENCES fac(fid),
  pid INTEGER REFERENCES plt(pid),
  dt TEXT,
  amt REAL,
  fee REAL,
  stat TEXT
);
INSERT INTO permit VALUES ('EP-101',1,2,'2015-03-01',900,12000,'valid'),('EP-230',2,3,'2017-10-16',1.5,4300,'valid'),('EP-044',3,1,'2009-06-30',2500,20000,'revoked');
CREATE TABLE spill (sp_no INTEGER PRIMARY KEY,
  fid INTEGER REFERENCES fac(fid),
  pid INTEGER REFERENCES plt(pid),
  dt TEXT,
  amt REAL,
  cs TEXT,
  fine REAL,
  stat TEXT
);
INSERT INTO spill VALUES (1,2,3,'2019-05-23',0.3,'pipe burst',45000,'closed'),(2,1,2,'2020-11-02',14,'filter failure',80000,'appealed'),(3,3,1,'2018-01-15',55,'human error',0,'open');
