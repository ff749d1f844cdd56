CREATE TABLE bsn (bsn_no INTEGER PRIMARY KEY,
  bsn_nm TEXT,
  ar_km2 REAL,
  auth TEXT,
  frst_pct REAL
);
INSERT INTO bsn VALUES (1,'Upper Wend',2140,'Northern Waters',38.5),(2,'Sallow',760,'Coastal Board',12),(3,'Great Ister',9800,'Northern Waters',24.2);
CREATE TABLE rvr (rvr_no INTEGER PRIMARY KEY,
  rvr_nm TEXT,
  bsn_no INTEGER REFERENCES bsn(bsn_no),
  lgth REAL,
  flows_to INTEGER REFERENCES rvr(rvr_no),
  nav_yn TEXT
);
INSERT INTO rvr VALUES (1,'Ister',3,412,NULL,'Y'),(2,'Wend',1,133,1,'Y'),(3,'Black Beck',1,19.5,2,'N');
CREATE TABLE gge (gge_ref TEXT PRIMARY KEY,
  gge_nm TEXT,
  rvr_no INTEGER REFERENCES rvr(rvr_no),
  strc TEXT,
  alt_m REAL,
  fld_lvl REAL,
  opn_yr INTEGER,
  tlm INTEGER,
  lnk TEXT
);
INSERT INTO gge VALUES ('G101','Abbey Bridge',1,'weir',14,4.2,1936,1,'http://rivers.example/G101'),('G205','Stony Ford',2,'flume',96,2.1,1972,1,'http://rivers.example/G205'),('G318','Beck Foot',3,'open channel',240,1.3,2003,0,NULL);
CREATE TABLE dly_obs (gge_ref TEXT REFERENCES gge(gge_ref),
  obs_dt TEXT,
  lvl REAL,
  q_cms REAL,
  rn_mm REAL,
  w_tmp REAL,
  qf TEXT
);
INSERT INTO dly_obs VALUES ('G101','2020-02-16',4.9,612,48.2,6.1,'G'),('G205','2020-02-16',2.4,88.5,61,5.4,'E'),('G318','2018-07-25',0.1,0.04,0,19.8,'S');
CREATE TABLE twn (twn_no INTEGER PRIMARY KEY,
  twn_nm TEXT,
  rvr_no INTEGER REFERENCES rvr(rvr_no),
  pop INTEGER,
  dfnc TEXT
);
INSERT INTO twn VALUES (1,'Isterby',1,84000,'wall'),(2,'Wendham',2,12500,'levee'),(3,'Thorpe',3,900,NULL);
CREATE TABLE fld_evt (evt_no INTEGER PRIMARY KEY,
  twn_no INTEGER REFERENCES twn(twn_no),
  st_dt TEXT,
  dur_d INTEGER,
  sev INTEGER,
  hms_n INTEGER,
  evac_n INTEGER,
  dmg_amt REAL,
  cse TEXT
);
INSERT INTO fld_evt VALUES (1,1,'2020-02-16',6,3,740,2100,18500000,'storm'),(2,2,'2010-03-02',2,1,14,0,220000,'snowmelt'),(3,3,'2015-12-05',3,2,51,130,1400000,'blockage');
CREATE TABLE abstr (lic_no TEXT PRIMARY KEY,
  hldr TEXT,
  rvr_no INTEGER REFERENCES rvr(rvr_no),
  use_cd TEXT,
  amt REAL,
  fee REAL,
  exp_dt TEXT
);
INSERT INTO abstr VALUES ('L-77','Wendham Paper Mill',2,'IND',5400,8100,'2027-03-31'),('L-12','Holt Farms',1,'IRR',900,640,'2024-09-30'),('L-40','Isterby Water',1,'PWS',42000,30500,'2035-12-31');
