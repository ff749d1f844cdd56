CREATE TABLE trader (tin TEXT PRIMARY KEY,
  co_nm TEXT,
  hq TEXT,
  aeo INTEGER,
  reg_yr INTEGER,
  rsk TEXT
);
CREATE TABLE broker (brk_no INTEGER PRIMARY KEY,
  brk_nm TEXT,
  tel TEXT,
  fee REAL
);
CREATE TABLE port (locode TEXT PRIMARY KEY,
  nm TEXT,
  typ TEXT
);
CREATE TABLE hs (hs_cd TEXT PRIMARY KEY,
  dsc TEXT,
  chap TEXT,
  dty_rt REAL,
  lic_req TEXT
);
CREATE TABLE entry (ent_no INTEGER PRIMARY KEY,
  imp_tin TEXT REFERENCES trader(tin),
  exp_tin TEXT REFERENCES trader(tin),
  brk_no INTEGER REFERENCES broker(brk_no),
  pol TEXT REFERENCES port(locode),
  pod TEXT REFERENCES port(locode),
  ldg_dt TEXT,
  rel_dt TEXT,
  inco TEXT,
  frt REAL,
  lane TEXT,
  cur TEXT
);
CREATE TABLE ent_ln (ent_no INTEGER REFERENCES entry(ent_no),
  ln INTEGER,
  hs_cd TEXT REFERENCES hs(hs_cd),
  qty INTEGER,
  net_kg REAL,
  gr_kg REAL,
  cval REAL,
  dty REAL,
  vat REAL
);
CREATE TABLE penalty (pen_id INTEGER PRIMARY KEY,
  ent_no INTEGER REFERENCES entry(ent_no),
  offc TEXT,
  amt REAL,
  dt TEXT,
  apl INTEGER
);
INSERT INTO trader VALUES ('T100','Norlund Homeware','Leeds',1,2003,'L'),('T245','Saigon Rattan Co','Da Nang',0,2014,'M'),('T377','Brightcell Trading','Bristol',0,2021,'H');
INSERT INTO broker VALUES (1,'Clearway Agents','0151 555 220',85),(2,'Dockside Customs','0117 555 908',60),(3,'Pike & Sons',NULL,110);
INSERT INTO port VALUES ('FXT','Felixstowe','SEA'),('HPH','Haiphong','SEA'),('DOV','Dover','ROAD');
INSERT INTO hs VALUES ('940153','Rattan chairs','Furniture',4,'N'),('850760','Lithium batteries','Electrical',2.7,'Y'),('090111','Green coffee','Foodstuffs',0,'N');
INSERT INTO entry VALUES (5501,'T100','T245',1,'HPH','FXT','2022-03-04','2022-03-05','FOB',3100,'GREEN','USD'),(5502,'T377','T245',2,'HPH','FXT','2022-09-18',NULL,'CIF',4400,'RED','USD'),(5503,'T100','T377',NULL,'FXT','DOV','2023-01-12','2023-01-16','DAP',650,'AMBER','EUR');
INSERT INTO ent_ln VALUES (5501,1,'940153',400,2200,2460,18000,720,3744),(5502,1,'850760',9000,1350,1500,61000,1647,12529),(5503,1,'090111',50,3000,3040,12500,0,0);
INSERT INTO penalty VALUES (1,5502,'Undervaluation',2500,'2022-10-03',1),(2,5502,'Missing licence',1000,'2022-10-03',0),(3,5503,'Late filing',250,'2023-02-01',0);
