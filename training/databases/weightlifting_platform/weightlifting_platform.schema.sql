CREATE TABLE wcat (wc INTEGER PRIMARY KEY,
 lbl TEXT,
 max_bw REAL
);
INSERT INTO wcat VALUES (1,'Featherweight',61),(2,'Middleweight',81),(3,'Heavyweight',109);
CREATE TABLE cch (cid INTEGER PRIMARY KEY,
 nm TEXT,
 lic TEXT,
 gym TEXT
);
INSERT INTO cch VALUES (1,'Boris Danev','A','Chalk House'),(2,'Mei Lau','B','Barbell Barn'),(3,'Tom Ferris','C','Chalk House');
CREATE TABLE lftr (lid INTEGER PRIMARY KEY,
 nm TEXT,
 sx TEXT,
 yob INTEGER,
 twn TEXT,
 wc INTEGER REFERENCES wcat(wc),
 cid INTEGER REFERENCES cch(cid)
);
INSERT INTO lftr VALUES (1,'Alma Ruiz','W',1998,'Toledo',1,2),(2,'Georgi Petkov','M',1991,'Akron',3,1),(3,'Sam Okafor','M',2004,'Dayton',2,3);
CREATE TABLE comp (mid INTEGER PRIMARY KEY,
 nm TEXT,
 dt TEXT,
 twn TEXT,
 tier TEXT,
 fee INTEGER
);
INSERT INTO comp VALUES (1,'Iron Harvest','2021-09-18','Akron','local',40),(2,'Lakes Championship','2022-04-09','Toledo','regional',75),(3,'Winter Nationals','2022-12-03','Columbus','national',120);
CREATE TABLE weighin (mid INTEGER REFERENCES comp(mid),
 lid INTEGER REFERENCES lftr(lid),
 kg REAL,
 tm TEXT,
 lot INTEGER,
 sts TEXT
);
INSERT INTO weighin VALUES (1,1,60.4,'08:05',7,'made'),(2,2,109.6,'12:10',2,'over'),(3,3,79.9,'10:00',15,'made');
CREATE TABLE snatch (mid INTEGER REFERENCES comp(mid),
 lid INTEGER REFERENCES lftr(lid),
 att INTEGER,
 kg INTEGER,
 tm TEXT,
 sts TEXT,
 wl INTEGER
);
INSERT INTO snatch VALUES (1,1,1,78,'10:12','good',3),(2,2,3,161,'14:40','miss',1),(3,3,2,118,'12:21','good',2);
CREATE TABLE cnj (mid INTEGER REFERENCES comp(mid),
 lid INTEGER REFERENCES lftr(lid),
 att INTEGER,
 kg INTEGER,
 tm TEXT,
 sts TEXT,
 wl INTEGER
);
INSERT INTO cnj VALUES (1,1,2,99,'11:02','good',3),(2,2,1,190,'15:25','good',2),(3,3,3,152,'13:15','miss',0);
CREATE TABLE ovr (mid INTEGER REFERENCES comp(mid),
 lid INTEGER REFERENCES lftr(lid),
 kg INTEGER,
 rnk INTEGER,
 sinc REAL,
 mdl TEXT
);
INSERT INTO ovr VALUES (1,1,177,1,240.6,'G'),(2,2,345,2,377.1,'S'),(3,3,263,9,321.4,NULL);
