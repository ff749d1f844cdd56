CREATE TABLE prd (prdKey INTEGER PRIMARY KEY,
  pn TEXT,
  appl TEXT,
  nodeNm INTEGER,
  dieMm2 REAL,
  gdpw INTEGER,
  asp REAL
);
INSERT INTO prd VALUES (1,'AX310','audio',65,12.5,4900,0.85),(2,'RF77','radio',28,31,1980,3.4),(3,'MC8','controller',130,6.2,9800,0.32);
CREATE TABLE eng (engKey INTEGER PRIMARY KEY,
  gn TEXT,
  sn TEXT,
  dept TEXT,
  lvl INTEGER,
  mgr INTEGER REFERENCES eng(engKey)
);
INSERT INTO eng VALUES (1,'Mei','Tan','Yield',5,NULL),(2,'Anders','Holm','Process',3,1),(3,'Priya','Raman','Equipment',2,1);
CREATE TABLE lot (lotId TEXT PRIMARY KEY, prdKey INTEGER REFERENCES prd(prdKey),
  own INTEGER REFERENCES eng(engKey),
  stDt DATE,
  dueDt DATE,
  finDt DATE,
  prio INTEGER,
  stat TEXT
);
INSERT INTO lot VALUES ('L2201',1,2,'2022-01-10','2022-03-15','2022-03-11',3,'DONE'),('L2244',2,1,'2022-06-01','2022-08-20',NULL,1,'HOLD'),('L2307',3,2,'2023-02-14','2023-04-01',NULL,2,'WIP');
CREATE TABLE wfr (wId INTEGER PRIMARY KEY,
  lotId TEXT REFERENCES lot(lotId),
  slot INTEGER,
  gd INTEGER,
  thkUm REAL,
  scrp INTEGER
);
INSERT INTO wfr VALUES (1,'L2201',1,4610,775.2,0),(2,'L2244',13,1422,774.1,0),(3,'L2307',25,0,769.8,1);
CREATE TABLE eqp (eqId TEXT PRIMARY KEY,
  area TEXT,
  vend TEXT,
  bay INTEGER,
  instYr INTEGER,
  capex REAL,
  stat TEXT
);
INSERT INTO eqp VALUES ('LIT01','litho','Lumetric',2,2016,31000000,'UP'),('ETC04','etch','Plasmon',5,2011,4200000,'DOWN'),('CMP02','polish','Planar',7,2019,2900000,'PM');
CREATE TABLE mv (mvId INTEGER PRIMARY KEY,
  lotId TEXT REFERENCES lot(lotId),
  eqId TEXT REFERENCES eqp(eqId),
  rcp TEXT,
  tIn TEXT,
  qMin INTEGER,
  pMin INTEGER,
  rwk TEXT
);
INSERT INTO mv VALUES (1,'L2201','LIT01','GATE_A','2022-01-18 06:30:00',140,42,'N'),(2,'L2244','ETC04','VIA_2','2022-06-22 21:10:00',15,68,'Y'),(3,'L2307','CMP02','OX_FLAT','2023-02-27 11:45:00',380,55,'N');
CREATE TABLE dfc (dId INTEGER PRIMARY KEY,
  wId INTEGER REFERENCES wfr(wId),
  cls TEXT,
  szUm REAL,
  x REAL, y REAL,
  klr INTEGER,
  srcEq TEXT REFERENCES eqp(eqId)
);
INSERT INTO dfc VALUES (1,1,'particle',0.4,-31.2,88,0,'ETC04'),(2,3,'scratch',220,12,-140.5,1,'CMP02'),(3,2,'bridge',0.09,60.1,4.4,1,'LIT01');
