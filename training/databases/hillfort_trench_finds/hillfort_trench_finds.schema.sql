CREATE TABLE site (s_code TEXT PRIMARY KEY,
  s_nm TEXT,
  cnty TEXT,
  s_typ TEXT,
  elev_m INTEGER,
  lat REAL,
  lon REAL,
  sched INTEGER
);
INSERT INTO site VALUES ('CBR','Cold Barrow','Dorset','hillfort',214,50.81,-2.43,1),('WYK','Wyke Meadow','Kent','villa',35,51.2,0.74,0),('THN','Thorn Knoll','Cumbria','cemetery',160,54.6,-2.9,1);
CREATE TABLE crew (cr_id INTEGER PRIMARY KEY,
  fnm TEXT,
  lnm TEXT,
  affil TEXT,
  role_cd TEXT,
  yrs_exp INTEGER
);
INSERT INTO crew VALUES (1,'Maud','Ellery','Wessex Field Unit','SUP',18),(2,'Ravi','Menon','Northgate Institute','SPC',9),(3,'Tom','Askew',NULL,'VOL',1);
CREATE TABLE period (pd_id INTEGER PRIMARY KEY,
  pd_nm TEXT,
  yr_from INTEGER,
  yr_to INTEGER
);
INSERT INTO period VALUES (1,'Iron Age',-800,43),(2,'Roman',43,410),(3,'Saxon',410,1066);
CREATE TABLE matl (m_id INTEGER PRIMARY KEY,
  m_desc TEXT,
  organic TEXT
);
INSERT INTO matl VALUES (1,'bronze','N'),(2,'bone','Y'),(3,'flint','N');
CREATE TABLE trench (tr_id INTEGER PRIMARY KEY,
  s_code TEXT REFERENCES site(s_code),
  supv INTEGER REFERENCES crew(cr_id),
  len_m REAL,
  wid_m REAL,
  open_dt DATE,
  bkfl_dt DATE
);
INSERT INTO trench VALUES (1,'CBR',1,20,4,'2014-06-02','2014-08-15'),(2,'WYK',1,12,2.5,'2017-05-22','2017-07-01'),(3,'THN',2,8,8,'2022-07-11',NULL);
CREATE TABLE ctx (ctx_no INTEGER PRIMARY KEY,
  tr_id INTEGER REFERENCES trench(tr_id),
  feat TEXT,
  soil_clr TEXT,
  dpth_cm INTEGER,
  pd_id INTEGER REFERENCES period(pd_id)
);
INSERT INTO ctx VALUES (101,1,'ditch','dark brown',140,1),(205,2,'hearth','red',55,2),(310,3,'grave','grey',95,3);
CREATE TABLE find (f_no INTEGER PRIMARY KEY,
  ctx_no INTEGER REFERENCES ctx(ctx_no),
  obj TEXT,
  m_id INTEGER REFERENCES matl(m_id),
  wt_g REAL,
  len_mm REAL,
  cmpl_pct INTEGER,
  decor INTEGER,
  fnd_by INTEGER REFERENCES crew(cr_id),
  fnd_dt DATE,
  box TEXT
);
INSERT INTO find VALUES (1,101,'brooch',1,14.2,48,100,1,3,'2014-06-19','B12'),(2,310,'comb',2,22,110,60,1,2,'2022-07-25','C03'),(3,205,'scraper',3,31.5,52,90,0,3,'2017-06-08','A07');
CREATE TABLE c14 (smp_id TEXT PRIMARY KEY,
  ctx_no INTEGER REFERENCES ctx(ctx_no),
  lab TEXT,
  age_bp INTEGER,
  err INTEGER,
  fee REAL
);
INSERT INTO c14 VALUES ('RC-771',101,'Kelvin',2310,30,320),('RC-802',205,'Isis',1790,45,290),('RC-955',310,'Kelvin',1380,25,345);
