CREATE TABLE yard (
  y_id INTEGER PRIMARY KEY,
  y_name TEXT,
  y_stock REAL,
  y_mgr TEXT
);
INSERT INTO yard VALUES (1,'Coldharbour',4200,'Ruth Ansell'),(2,'High Tor',1850,'Gethin Rowe'),(3,'Marsh End',960,'Paolo Venn');
CREATE TABLE road (
  r_id INTEGER PRIMARY KEY,
  r_name TEXT,
  r_cls TEXT,
  r_prio INTEGER,
  r_len REAL,
  r_alt INTEGER,
  r_grad REAL,
  r_bus TEXT,
  r_par TEXT
);
INSERT INTO road VALUES (1,'Raven Pass','A',1,18.6,512,14,'N','Edale Moor'),(2,'School Lane','C',2,1.4,95,3,'Y','Thorpe'),(3,'Viaduct Road','B',1,7.9,160,6.5,'Y','Thorpe');
CREATE TABLE truck (
  t_id INTEGER PRIMARY KEY,
  t_nick TEXT,
  t_drv TEXT,
  t_hop REAL,
  t_yr INTEGER,
  t_awd INTEGER,
  t_hired INTEGER,
  t_yard INTEGER REFERENCES yard(y_id)
);
INSERT INTO truck VALUES (1,'Salty Sue','Alan Birch',9,2017,1,0,1),(2,'Old Frosty','Meg Tolley',6,2006,0,0,2),(3,'Drift King','Sami Haque',12,2021,1,1,2);
CREATE TABLE storm (
  s_id INTEGER PRIMARY KEY,
  s_name TEXT,
  s_seas TEXT,
  s_low REAL,
  s_warn TEXT
);
INSERT INTO storm VALUES (1,'Brenna','2020-21',-11.5,'amber'),(2,'Corin','2021-22',-4,'yellow'),(3,'Dagny','2022-23',-16.2,'red');
CREATE TABLE salting (
  id INTEGER PRIMARY KEY,
  t_id INTEGER REFERENCES truck(t_id),
  r_id INTEGER REFERENCES road(r_id),
  s_id INTEGER REFERENCES storm(s_id),
  dt DATE,
  mins INTEGER,
  qty REAL,
  mat TEXT,
  cost REAL,
  stat TEXT
);
INSERT INTO salting VALUES (1,1,1,1,'2021-02-08',55,4.8,'rock salt',410,'done'),(2,2,2,2,'2021-12-27',10,0.4,'brine',48,'done'),(3,3,3,3,'2022-12-12',18,1.1,'sand',130,'aborted');
CREATE TABLE ploughing (
  id INTEGER PRIMARY KEY,
  t_id INTEGER REFERENCES truck(t_id),
  r_id INTEGER REFERENCES road(r_id),
  s_id INTEGER REFERENCES storm(s_id),
  dt DATE,
  mins INTEGER,
  dpth INTEGER,
  cost REAL,
  stat TEXT
);
INSERT INTO ploughing VALUES (1,3,1,3,'2022-12-12',190,65,980,'done'),(2,1,3,1,'2021-02-09',60,18,260,'done'),(3,2,1,1,'2021-02-09',35,80,150,'aborted');
CREATE TABLE patrol (
  id INTEGER PRIMARY KEY,
  t_id INTEGER REFERENCES truck(t_id),
  r_id INTEGER REFERENCES road(r_id),
  dt DATE,
  mins INTEGER,
  tmp REAL,
  stat TEXT
);
INSERT INTO patrol VALUES (1,1,1,'2021-02-07',40,-6.5,'icy'),(2,2,2,'2021-11-30',6,1.2,'wet'),(3,3,3,'2023-01-17',15,-0.8,'dry');
CREATE TABLE breakdown (
  id INTEGER PRIMARY KEY,
  t_id INTEGER REFERENCES truck(t_id),
  r_id INTEGER REFERENCES road(r_id),
  dt DATE,
  mins INTEGER,
  flt TEXT,
  cost REAL,
  stat TEXT
);
INSERT INTO breakdown VALUES (1,2,1,'2021-02-09',240,'clutch',2900,'towed'),(2,3,3,'2022-12-12',45,'spinner jam',120,'fixed on site'),(3,1,2,'2023-01-20',70,'puncture',310,'fixed on site');
