CREATE TABLE mtn_rng (rng_id INTEGER PRIMARY KEY,
  rng_name TEXT,
  clim TEXT,
  pk_elev INTEGER
);
INSERT INTO mtn_rng VALUES (1,'Skarv Alps','maritime',2470),(2,'Tien Kara','continental',6120),(3,'Cordillera Fria','tropical',5890);
CREATE TABLE glac (g_id INTEGER PRIMARY KEY,
  g_name TEXT,
  in_rng INTEGER REFERENCES mtn_rng(rng_id),
  g_typ TEXT,
  a_km2 REAL,
  l_km REAL,
  z_min INTEGER,
  z_max INTEGER,
  asp TEXT,
  deb_pct REAL,
  srg INTEGER,
  ref_url TEXT
);
INSERT INTO glac VALUES (1,'Storbre',1,'valley',14.2,7.8,890,1950,'NE',3,0,'http://ice.example/1'),(2,'Ak-Tor',2,'valley',61,19.4,3100,5600,'N',28,1,'http://ice.example/2'),(3,'Nevado Chico',3,'cirque',0.7,0.9,4950,5400,'SW',0,0,NULL);
CREATE TABLE invstg (inv_id INTEGER PRIMARY KEY,
  fname TEXT,
  lname TEXT,
  inst TEXT,
  eml TEXT
);
INSERT INTO invstg VALUES (1,'Solveig','Aune','Polar Centre','sa@polar.example'),(2,'Timur','Bekov','Mountain Academy','tb@ma.example'),(3,'Lucia','Paredes','Polar Centre',NULL);
CREATE TABLE mass_bal (g_id INTEGER REFERENCES glac(g_id),
  yr INTEGER,
  b_w REAL,
  b_s REAL,
  b_n REAL,
  ela INTEGER,
  n_stk INTEGER,
  obs_by INTEGER REFERENCES invstg(inv_id)
);
INSERT INTO mass_bal VALUES (1,2018,1.6,3.1,-1.5,1780,12,1),(1,2020,2.9,2.4,0.5,1390,14,1),(2,2019,0.5,1.1,-0.6,4420,22,2);
CREATE TABLE frnt_var (g_id INTEGER REFERENCES glac(g_id),
  svy_dt TEXT,
  chg_m REAL,
  mthd TEXT
);
INSERT INTO frnt_var VALUES (1,'2018-09-20',-34,'tape'),(2,'2019-08-30',210,'satellite'),(3,'2021-10-11',-12.5,'drone');
CREATE TABLE ice_core (core_cd TEXT PRIMARY KEY,
  g_id INTEGER REFERENCES glac(g_id),
  drl_dt TEXT,
  l_m REAL,
  bot_age INTEGER,
  bdrk TEXT,
  drl_by INTEGER REFERENCES invstg(inv_id),
  stor TEXT
);
INSERT INTO ice_core VALUES ('AK-03',2,'2003-07-19',171.5,9200,'Y',2,'Cold Vault A'),('ST-11',1,'2011-04-27',64,310,'N',1,'Cold Vault B'),('NC-17',3,'2017-06-08',38.2,1500,'Y',3,'Cold Vault A');
CREATE TABLE lk (lk_id INTEGER PRIMARY KEY,
  lk_name TEXT,
  fed_by INTEGER REFERENCES glac(g_id),
  a_km2 REAL,
  dam_typ TEXT,
  rsk TEXT,
  pop_dn INTEGER
);
INSERT INTO lk VALUES (1,'Gronvatn',1,0.8,'bedrock','L',150),(2,'Kol Ashu',2,2.3,'ice','H',12000),(3,'Laguna Verde',3,0.3,'moraine','M',4300);
