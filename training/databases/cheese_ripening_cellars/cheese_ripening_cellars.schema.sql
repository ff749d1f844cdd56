CREATE TABLE mlk (mlk_cd INTEGER PRIMARY KEY,
  anml TEXT
);
INSERT INTO mlk VALUES (1,'cow'),(2,'goat'),(3,'sheep');
CREATE TABLE rnd (rnd_cd INTEGER PRIMARY KEY,
  descr TEXT
);
INSERT INTO rnd VALUES (1,'washed'),(2,'bloomy'),(3,'ash');
CREATE TABLE crmry (cr_no INTEGER PRIMARY KEY,
  nm TEXT,
  vlly TEXT,
  fnd_yr INTEGER,
  hrd_sz INTEGER,
  coop_yn TEXT,
  tel TEXT
);
INSERT INTO crmry VALUES (1,'Ferme Aubrel','Val Doron',1932,85,'N','04 55 01 22'),(2,'Three Becks','Swarthdale',1998,240,'Y','01 55 77 10'),(3,'Casa Pradal','Val Doron',2011,310,'N',NULL);
CREATE TABLE chs (chs_no INTEGER PRIMARY KEY,
  nm TEXT,
  mkr INTEGER REFERENCES crmry(cr_no),
  mlk_cd INTEGER REFERENCES mlk(mlk_cd),
  rnd_cd INTEGER REFERENCES rnd(rnd_cd),
  txtr TEXT,
  raw_yn TEXT,
  fat_pc REAL,
  salt_pc REAL,
  min_age INTEGER,
  rnnt TEXT,
  pdo INTEGER,
  prc_kg REAL
);
INSERT INTO chs VALUES (1,'Tomme Aubrel',1,1,1,'hard','Y',31.0,1.7,180,'A',1,27.5),(2,'Beck Cinder',2,2,3,'soft','N',22.5,1.2,14,'V',0,34.0),(3,'Pradal Azul',3,3,2,'blue','Y',35.5,3.1,90,'A',0,31.0);
CREATE TABLE cllr (cl_no INTEGER PRIMARY KEY,
  nm TEXT,
  tmp_c REAL,
  hum_pc INTEGER,
  dpth_m INTEGER,
  shlf TEXT,
  cap INTEGER
);
INSERT INTO cllr VALUES (1,'Old Tunnel',9.5,96,28,'spruce',4200),(2,'Chapel Vault',12.0,88,6,'stone',900),(3,'North Room',7.0,92,0,'steel',1500);
CREATE TABLE stf (st_no INTEGER PRIMARY KEY,
  fnm TEXT,
  lnm TEXT,
  pos TEXT,
  strt_dt DATE,
  boss INTEGER REFERENCES stf(st_no)
);
INSERT INTO stf VALUES (1,'Odile','Ferrand','master','2004-02-16',NULL),(2,'Ben','Askew','grader','2015-08-03',1),(3,'Ines','Roca','apprentice','2022-01-10',2);
CREATE TABLE whl (wh_no INTEGER PRIMARY KEY,
  chs_no INTEGER REFERENCES chs(chs_no),
  cl_no INTEGER REFERENCES cllr(cl_no),
  mk_dt DATE,
  wt_in REAL,
  wt_now REAL,
  sts TEXT
);
INSERT INTO whl VALUES (101,1,1,'2022-06-20',11.8,10.4,'ready'),(102,2,3,'2023-03-05',0.4,0.33,'sold'),(103,3,2,'2023-01-12',2.9,2.7,'ripening');
CREATE TABLE brsh (br_no INTEGER PRIMARY KEY,
  wh_no INTEGER REFERENCES whl(wh_no),
  st_no INTEGER REFERENCES stf(st_no),
  dt DATE,
  mins INTEGER,
  liq TEXT
);
INSERT INTO brsh VALUES (1,101,3,'2022-07-04',6,'brine'),(2,101,2,'2022-09-19',9,'cider'),(3,103,3,'2023-02-01',3,'brine');
CREATE TABLE grdg (gr_no INTEGER PRIMARY KEY,
  wh_no INTEGER REFERENCES whl(wh_no),
  st_no INTEGER REFERENCES stf(st_no),
  dt DATE,
  mins INTEGER,
  scr REAL,
  rslt TEXT
);
INSERT INTO grdg VALUES (1,101,1,'2023-01-09',12,18.5,'P'),(2,102,2,'2023-03-22',5,16.0,'P'),(3,103,2,'2023-04-14',8,11.5,'F');
CREATE TABLE dfct (df_no INTEGER PRIMARY KEY,
  wh_no INTEGER REFERENCES whl(wh_no),
  st_no INTEGER REFERENCES stf(st_no),
  dt DATE,
  knd TEXT,
  loss REAL,
  sts TEXT
);
INSERT INTO dfct VALUES (1,103,3,'2023-03-08','crack',22.0,'open'),(2,101,2,'2022-11-15','mites',14.5,'fixed'),(3,102,1,'2023-03-18','slip skin',4.0,'fixed');
