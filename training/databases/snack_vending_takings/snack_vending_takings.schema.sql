CREATE TABLE site (site_no INTEGER PRIMARY KEY, nm TEXT,
  kind TEXT,
  ftfl INTEGER,
  rent REAL
);
CREATE TABLE mach (m_no INTEGER PRIMARY KEY,
  site_ref INTEGER REFERENCES site(site_no),
  mdl TEXT,
  flr INTEGER,
  chl TEXT,
  n_slot INTEGER,
  inst_dt TEXT
);
CREATE TABLE prod (sku TEXT PRIMARY KEY, nm TEXT,
  cat TEXT,
  mfr TEXT,
  kcal INTEGER,
  u_cost REAL,
  rrp REAL,
  vgn INTEGER
);
CREATE TABLE drvr (d_no INTEGER PRIMARY KEY,
  fn TEXT,
  sn TEXT,
  depot TEXT
);
CREATE TABLE vend (v_id INTEGER PRIMARY KEY,
  m_no INTEGER REFERENCES mach(m_no),
  sku TEXT REFERENCES prod(sku),
  dt TEXT,
  qty INTEGER,
  amt REAL,
  pay TEXT
);
CREATE TABLE refill (r_id INTEGER PRIMARY KEY,
  m_no INTEGER REFERENCES mach(m_no),
  sku TEXT REFERENCES prod(sku),
  d_no INTEGER REFERENCES drvr(d_no),
  dt TEXT,
  qty INTEGER,
  amt REAL
);
CREATE TABLE waste (w_id INTEGER PRIMARY KEY,
  m_no INTEGER REFERENCES mach(m_no),
  sku TEXT REFERENCES prod(sku),
  d_no INTEGER REFERENCES drvr(d_no),
  dt TEXT,
  qty INTEGER,
  amt REAL,
  rsn TEXT
);
CREATE TABLE jam (j_id INTEGER PRIMARY KEY,
  m_no INTEGER REFERENCES mach(m_no),
  sku TEXT REFERENCES prod(sku),
  dt TEXT,
  amt REAL,
  dn_min INTEGER,
  stat TEXT
);
INSERT INTO site VALUES (1,'Central Library','public',2100,90),(2,'Axiom Tower','office',3400,220),(3,'Flexhouse Gym','leisure',600,60);
INSERT INTO mach VALUES (11,1,'Snackmaster 40',0,'N',40,'2018-05-02'),(12,2,'Polar 6',7,'Y',36,'2021-09-13'),(13,3,'Polar 6',1,'Y',36,'2022-01-24');
INSERT INTO prod VALUES ('A10','Sea Salt Crisps','savoury','Crunchwell',190,0.31,1.1,1),('B22','Mango Fizz','drink','Bubbleworks',140,0.42,1.6,1),('C05','Fudge Brick','sweet','Dalloway',310,0.38,1.25,0);
INSERT INTO drvr VALUES (1,'Pavel','Novak','East'),(2,'Tess','Obuya','West'),(3,'Liam','Frost','East');
INSERT INTO vend VALUES (1,11,'A10','2023-04-03',14,15.4,'coin'),(2,12,'B22','2023-04-03',41,65.6,'card'),(3,13,'C05','2023-07-19',3,3.75,'app');
INSERT INTO refill VALUES (1,11,'A10',1,'2023-04-05',48,14.88),(2,12,'B22',2,'2023-04-04',72,30.24),(3,13,'C05',3,'2023-07-10',24,9.12);
INSERT INTO waste VALUES (1,11,'C05',1,'2023-07-21',9,3.42,'melted'),(2,12,'A10',2,'2023-02-01',5,1.55,'expired'),(3,13,'B22',3,'2022-12-12',2,0.84,'leaking');
INSERT INTO jam VALUES (1,11,'A10','2023-03-08',1.1,45,'fixed'),(2,12,'B22','2023-06-30',3.2,600,'open'),(3,11,'C05','2022-11-17',1.25,20,'fixed');
