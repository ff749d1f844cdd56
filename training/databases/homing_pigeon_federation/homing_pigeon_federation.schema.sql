CREATE TABLE fancier (f_no INTEGER PRIMARY KEY,
 fnm TEXT,
 snm TEXT,
 tel TEXT,
 mbr_yr INTEGER,
 sts TEXT
);
INSERT INTO fancier VALUES (1,'Walter','Hobday','0191 555 014',1984,'L'),(2,'Greta','Maes','0191 555 872',2009,'A'),(3,'Colin','Ruddock',NULL,2017,'S');
CREATE TABLE loft (l_no INTEGER PRIMARY KEY,
 nm TEXT,
 keeper INTEGER REFERENCES fancier(f_no),
 vlg TEXT,
 sect TEXT,
 cap INTEGER
);
INSERT INTO loft VALUES (1,'Skyline',1,'Easington','East',120),(2,'Windy Ridge',2,'Shildon','West',60),(3,'Bluebell',3,'Seaham','East',45);
CREATE TABLE plumage (p_cd INTEGER PRIMARY KEY,
 descr TEXT
);
INSERT INTO plumage VALUES (1,'blue bar'),(2,'red chequer'),(3,'grizzle');
CREATE TABLE bird (ring TEXT PRIMARY KEY,
 nm TEXT,
 sx TEXT,
 hatch_dt DATE,
 p_cd INTEGER REFERENCES plumage(p_cd),
 strain TEXT,
 wt_g INTEGER,
 sire TEXT REFERENCES bird(ring),
 dam TEXT REFERENCES bird(ring),
 l_no INTEGER REFERENCES loft(l_no)
);
INSERT INTO bird VALUES ('GB18N204','Old Smoky','C','2018-02-11',1,'Janssen',470,NULL,NULL,1),('GB19N771','Duchess','H','2019-03-05',2,'Busschaert',425,NULL,NULL,2),('GB21N090','Little Comet','H','2021-01-28',3,'Janssen',410,'GB18N204','GB19N771',1);
CREATE TABLE libsite (s_no INTEGER PRIMARY KEY,
 nm TEXT,
 dist_km INTEGER,
 o_seas INTEGER
);
INSERT INTO libsite VALUES (1,'Newark',195,0),(2,'Lille',520,1),(3,'Folkestone',445,0);
CREATE TABLE race (r_no INTEGER PRIMARY KEY,
 ttl TEXT,
 s_no INTEGER REFERENCES libsite(s_no),
 lib_dt DATE,
 lib_tm TEXT,
 wnd TEXT,
 tmp_c REAL,
 cat TEXT
);
INSERT INTO race VALUES (1,'Spring Opener',1,'2022-04-16','08:30','SW',11.5,'OB'),(2,'Channel Gold',2,'2022-06-25','06:15','NE',19,'OB'),(3,'Nestling Derby',3,'2021-08-21','07:45','W',22,'YB');
CREATE TABLE clocking (r_no INTEGER REFERENCES race(r_no),
 ring TEXT REFERENCES bird(ring),
 arr_tm TEXT,
 vel REAL,
 pos INTEGER,
 prz REAL
);
INSERT INTO clocking VALUES (1,'GB18N204','10:52',1373.2,1,150),(2,'GB19N771','14:40',1029.7,18,10),(3,'GB21N090',NULL,NULL,NULL,0);
CREATE TABLE auction (lot INTEGER PRIMARY KEY, ring TEXT REFERENCES bird(ring),
 slr INTEGER REFERENCES fancier(f_no),
 byr INTEGER REFERENCES fancier(f_no),
 dt DATE,
 rsv REAL,
 amt REAL
);
INSERT INTO auction VALUES (1,'GB19N771',1,2,'2020-11-14',200,640),(2,'GB18N204',3,1,'2019-12-07',150,150),(3,'GB21N090',2,1,'2021-11-20',300,1250);
