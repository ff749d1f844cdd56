CREATE TABLE geo (
  geo_cd TEXT PRIMARY KEY,
  lbl TEXT,
  prov TEXT,
  urb INTEGER,
  pop_tot INTEGER,
  pop_65p INTEGER,
  pov_ln REAL
);
INSERT INTO geo VALUES ('G101','Ashgrove','Northmark',1,214000,31200,16800),('G214','Kell Valley','Westering',0,18300,4900,13100),('G330','Port Sable','Westering',1,96500,15050,15400);
CREATE TABLE intvr (
  iv_id INTEGER PRIMARY KEY,
  gname TEXT,
  sname TEXT,
  yrs_exp INTEGER
);
INSERT INTO intvr VALUES (1,'Maud','Ferris',14),(2,'Kofi','Lange',2),(3,'Sunil','Oakes',7);
CREATE TABLE hh (
  hhid INTEGER PRIMARY KEY,
  geo_cd TEXT REFERENCES geo(geo_cd),
  iv_id INTEGER REFERENCES intvr(iv_id),
  iv_dt DATE,
  iv_mode TEXT,
  iv_dur INTEGER,
  hhsz INTEGER,
  n_kid INTEGER,
  tenr TEXT,
  inc REAL,
  inet INTEGER,
  wgt REAL
);
INSERT INTO hh VALUES (1001,'G101',1,'2022-02-14','CAPI',48,4,2,'own',71200,1,312.5),(1002,'G214',2,'2022-08-03','CATI',22,1,0,'rent',12400,0,188),(1003,'G330',3,'2023-05-27','WEB',31,3,1,'social',33900,1,264.2);
CREATE TABLE edu (
  edu_cd INTEGER PRIMARY KEY,
  lbl TEXT,
  sch_yrs INTEGER
);
INSERT INTO edu VALUES (1,'Primary',6),(3,'Vocational',13),(5,'Bachelor',16);
CREATE TABLE occ (
  occ_cd INTEGER PRIMARY KEY,
  lbl TEXT,
  skl INTEGER
);
INSERT INTO occ VALUES (2141,'Engineer',4),(7212,'Welder',2),(9112,'Cleaner',1);
CREATE TABLE ind (
  ind_cd TEXT PRIMARY KEY,
  lbl TEXT,
  sect TEXT
);
INSERT INTO ind VALUES ('A','Farming','primary'),('F','Construction','secondary'),('I','Hospitality','tertiary');
CREATE TABLE pers (
  pid INTEGER PRIMARY KEY,
  hhid INTEGER REFERENCES hh(hhid),
  rel TEXT,
  age INTEGER,
  sex INTEGER,
  marst TEXT,
  edu_cd INTEGER REFERENCES edu(edu_cd),
  lfs TEXT,
  occ_cd INTEGER REFERENCES occ(occ_cd),
  ind_cd TEXT REFERENCES ind(ind_cd),
  wrk_geo TEXT REFERENCES geo(geo_cd),
  hrs_wk INTEGER,
  inc REAL,
  cmt_min INTEGER,
  cmt_by TEXT,
  unn INTEGER,
  dsbl INTEGER,
  srch_wks INTEGER
);
INSERT INTO pers VALUES (1,1001,'head',44,2,'married',5,'E',2141,'F','G330',40,52000,35,'train',0,0,NULL),(2,1001,'spouse',46,1,'married',3,'E',7212,'F','G101',22,19200,10,'bicycle',1,0,NULL),(3,1002,'head',59,1,'widowed',1,'U',NULL,NULL,NULL,0,0,NULL,NULL,0,1,61);
CREATE TABLE bnft (
  pid INTEGER REFERENCES pers(pid),
  prog TEXT,
  amt REAL,
  st_yr INTEGER
);
INSERT INTO bnft VALUES (3,'Jobseeker',640,2021),(3,'Housing',390,2019),(1,'Child',210,2014);
