CREATE TABLE dpt (
  dpt_cd TEXT PRIMARY KEY,
  nm TEXT,
  dist TEXT,
  cap INTEGER
);
INSERT INTO dpt VALUES ('KG','Kingsmead','North',120),('FL','Foundry Lane','Central',85),('SH','Saltholme','South',60);
CREATE TABLE rte (
  rte_no TEXT PRIMARY KEY,
  nm TEXT,
  svc_typ TEXT,
  len_km REAL,
  fare REAL,
  hdwy INTEGER,
  orig_stp INTEGER REFERENCES stp(stp_id),
  dest_stp INTEGER REFERENCES stp(stp_id)
);
INSERT INTO rte VALUES ('14A','Harbour Loop','L',11.4,1.8,12,1,2),('X3','University Flyer','X',23.9,3.2,20,2,3),('N7','Owl West','N',17.0,2.5,45,3,1);
CREATE TABLE stp (
  stp_id INTEGER PRIMARY KEY,
  nm TEXT,
  zn INTEGER,
  shltr INTEGER,
  lat REAL,
  lon REAL
);
INSERT INTO stp VALUES (1,'Corn Exchange',1,1,52.411,-1.778),(2,'Pier Head',2,0,52.398,-1.741),(3,'Science Park',3,1,52.447,-1.802);
CREATE TABLE rte_stp (
  rte_no TEXT REFERENCES rte(rte_no),
  stp_id INTEGER REFERENCES stp(stp_id),
  seq INTEGER
);
INSERT INTO rte_stp VALUES ('14A',1,1),('14A',2,9),('X3',3,6);
CREATE TABLE veh (
  flt_no INTEGER PRIMARY KEY,
  mdl TEXT,
  pwr TEXT,
  cap INTEGER,
  yr_blt INTEGER,
  odo INTEGER,
  wc_acc TEXT,
  dpt_cd TEXT REFERENCES dpt(dpt_cd)
);
INSERT INTO veh VALUES (2041,'Citiline 12','D',78,2012,512300,'Y','KG'),(3310,'Voltra E','E',70,2021,88100,'Y','FL'),(1876,'Metro Midi','H',44,2009,690450,'N','SH');
CREATE TABLE drv (
  bdg INTEGER PRIMARY KEY,
  fnm TEXT,
  lnm TEXT,
  sex TEXT,
  dob DATE,
  hire_dt DATE,
  hr_wage REAL,
  dpt_cd TEXT REFERENCES dpt(dpt_cd)
);
INSERT INTO drv VALUES (501,'Owen','Pryce','M','1970-02-08','1998-06-01',21.5,'KG'),(577,'Farah','Siddiq','F','1988-12-19','2015-03-23',19.2,'FL'),(612,'Janek','Kowal','M','1995-05-30','2021-09-13',17.4,'SH');
CREATE TABLE trp (
  trp_id INTEGER PRIMARY KEY,
  rte_no TEXT REFERENCES rte(rte_no),
  flt_no INTEGER REFERENCES veh(flt_no),
  bdg INTEGER REFERENCES drv(bdg),
  dt DATE,
  dep_tm TEXT,
  dly_min INTEGER,
  pax INTEGER,
  rev REAL,
  cxl INTEGER
);
INSERT INTO trp VALUES (1,'14A',2041,501,'2022-05-03','07:15',4,66,98.4,0),(2,'X3',3310,577,'2022-11-18','17:40',13,71,201.6,0),(3,'N7',1876,612,'2023-01-01','01:30',0,0,0,1);
CREATE TABLE cmpl (
  cmpl_id INTEGER PRIMARY KEY,
  trp_id INTEGER REFERENCES trp(trp_id),
  dt DATE,
  rsn TEXT,
  chnl TEXT,
  rfnd REAL
);
INSERT INTO cmpl VALUES (1,2,'2022-11-19','Overcrowding','App',0),(2,3,'2023-01-03','No show','Phone',12.5),(3,1,'2022-05-03','Rude driver','Letter',0);
