CREATE TABLE emp (e_no INTEGER PRIMARY KEY,
  e_nm TEXT,
  sx TEXT,
  hire_dt TEXT,
  wg REAL,
  tm TEXT
);
INSERT INTO emp VALUES (11,'Doris Platt','F','2004-03-08',17.2,'Red'),(12,'Imran Sheikh','M','2015-10-19',19.5,'Blue'),(13,'Carys Bevan','F','2021-06-01',14.8,'Red');
CREATE TABLE loom (l_no INTEGER PRIMARY KEY,
  mk TEXT,
  l_typ TEXT,
  shed TEXT,
  wd_cm INTEGER,
  ppm INTEGER,
  yr INTEGER
);
INSERT INTO loom VALUES (1,'Hartley','rapier','Old Shed',190,520,1998),(2,'Nakano','airjet','New Shed',340,1100,2019),(3,'Hartley','shuttle','Old Shed',150,160,1961);
CREATE TABLE fab (f_cd TEXT PRIMARY KEY,
  f_nm TEXT,
  fib TEXT,
  clr TEXT,
  gsm INTEGER,
  prc REAL
);
INSERT INTO fab VALUES ('T1','Moor Tweed','wool','green',420,38),('P4','City Poplin','cotton','white',115,6.5),('D2','Rose Damask','silk','red',210,72);
CREATE TABLE wv_run (id INTEGER PRIMARY KEY, e_no INTEGER REFERENCES emp(e_no),
  l_no INTEGER REFERENCES loom(l_no),
  f_cd TEXT REFERENCES fab(f_cd),
  dt TEXT,
  hrs REAL,
  mtr REAL,
  flt INTEGER
);
INSERT INTO wv_run VALUES (1,11,1,'T1','2022-05-03',8,140,2),(2,13,2,'P4','2022-05-04',7.5,410,0),(3,11,3,'D2','2023-01-16',6,22,1);
CREATE TABLE repair (id INTEGER PRIMARY KEY, e_no INTEGER REFERENCES emp(e_no),
  l_no INTEGER REFERENCES loom(l_no),
  dt TEXT,
  hrs REAL,
  part TEXT,
  amt REAL,
  sts TEXT
);
INSERT INTO repair VALUES (1,12,3,'2022-07-12',5,'picker',85,'closed'),(2,12,2,'2023-02-27',1.5,'nozzle',310,'open'),(3,11,1,'2021-11-09',3,'reed',140,'closed');
CREATE TABLE inspection (id INTEGER PRIMARY KEY, e_no INTEGER REFERENCES emp(e_no),
  l_no INTEGER REFERENCES loom(l_no),
  dt TEXT,
  scr INTEGER,
  db INTEGER,
  sts TEXT
);
INSERT INTO inspection VALUES (1,12,1,'2022-04-01',88,91,'pass'),(2,11,3,'2022-04-01',54,103,'fail'),(3,12,2,'2023-04-03',97,86,'pass');
CREATE TABLE training (id INTEGER PRIMARY KEY, e_no INTEGER REFERENCES emp(e_no),
  l_no INTEGER REFERENCES loom(l_no),
  dt TEXT,
  hrs REAL,
  scr INTEGER,
  sts TEXT
);
INSERT INTO training VALUES (1,13,2,'2021-06-14',24,81,'pass'),(2,13,3,'2022-09-05',16,47,'fail'),(3,11,2,'2019-08-26',12,93,'pass');
CREATE TABLE accident (id INTEGER PRIMARY KEY, e_no INTEGER REFERENCES emp(e_no),
  l_no INTEGER REFERENCES loom(l_no),
  dt TEXT,
  part TEXT,
  d_off INTEGER,
  amt REAL,
  sts TEXT
);
INSERT INTO accident VALUES (1,13,3,'2022-09-06','hand',4,600,'closed'),(2,12,1,'2020-02-18','back',21,4200,'open'),(3,11,3,'2011-12-01','eye',0,0,'closed');
