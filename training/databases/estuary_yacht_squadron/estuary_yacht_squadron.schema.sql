CREATE TABLE grade (id INTEGER PRIMARY KEY, name TEXT, annual_fee REAL, can_vote INTEGER);
INSERT INTO grade VALUES (1,'Full',420.0,1),(2,'Cadet',65.0,0),(3,'Social',110.0,0);
CREATE TABLE colour (id INTEGER PRIMARY KEY, colour TEXT);
INSERT INTO colour VALUES (1,'White'),(2,'Navy'),(3,'Red');
CREATE TABLE boat_class (id INTEGER PRIMARY KEY, name TEXT, designer TEXT, handicap INTEGER, crew_size INTEGER);
INSERT INTO boat_class VALUES (1,'Sandpiper','Ian Mawby',1102,2),(2,'Curlew 24','Ruth Ekdahl',968,4),(3,'Dabchick','Ian Mawby',1380,1);
CREATE TABLE member (id INTEGER PRIMARY KEY, first_name TEXT, last_name TEXT, sex TEXT, born TEXT, joined TEXT, town TEXT, occupation TEXT, email TEXT, phone TEXT, status TEXT,
  grade_id INTEGER REFERENCES grade(id), proposer_id INTEGER REFERENCES member(id));
INSERT INTO member VALUES (1,'Hilary','Stroud','F','1961-03-14','1994-05-01','Wivenham','Architect','hstroud@tidemail.org','555-0141','active',1,NULL),(2,'Owen','Pask','M','2006-09-02','2019-04-13','Saltcote','Apprentice',NULL,'555-0177','active',2,1),(3,'Derek','Amory','M','1949-12-30','2003-02-20','Marsh End','Retired','damory@postbox.net',NULL,'lapsed',3,1);
CREATE TABLE boat (id INTEGER PRIMARY KEY, name TEXT, sail_no TEXT, class_id INTEGER REFERENCES boat_class(id), hull_colour_id INTEGER REFERENCES colour(id), sail_colour_id INTEGER REFERENCES colour(id),
  built INTEGER, length_m REAL, weight_kg INTEGER, material TEXT, status TEXT);
INSERT INTO boat VALUES (1,'Whimbrel','K412',1,2,1,1987,4.8,160,'wood','afloat'),(2,'Second Wind','K2290',2,1,3,2011,7.3,1450,'GRP','laid up'),(3,'Tuppence','K77',3,3,1,2018,3.4,58,'GRP','afloat');
CREATE TABLE purchase (id INTEGER PRIMARY KEY, member_id INTEGER REFERENCES member(id), boat_id INTEGER REFERENCES boat(id), date TEXT, amount REAL, share_pct INTEGER);
INSERT INTO purchase VALUES (1,1,1,'1999-06-12',3200,100),(2,3,2,'2012-03-08',9500,50),(3,1,2,'2012-03-08',9500,50);
CREATE TABLE hire (id INTEGER PRIMARY KEY, member_id INTEGER REFERENCES member(id), boat_id INTEGER REFERENCES boat(id), date TEXT, hours REAL, amount REAL, status TEXT);
INSERT INTO hire VALUES (1,2,3,'2022-07-09',3,24,'returned'),(2,2,1,'2023-05-21',5.5,66,'late'),(3,3,3,'2023-08-02',2,16,'cancelled');
CREATE TABLE repair (id INTEGER PRIMARY KEY, member_id INTEGER REFERENCES member(id), boat_id INTEGER REFERENCES boat(id), date TEXT, part TEXT, hours REAL, amount REAL, status TEXT);
INSERT INTO repair VALUES (1,3,1,'2021-11-06','rudder',6,140,'done'),(2,1,2,'2022-02-19','mast',14,880,'done'),(3,3,3,'2023-10-01','hull',4,75,'open');
CREATE TABLE race_result (id INTEGER PRIMARY KEY, member_id INTEGER REFERENCES member(id), boat_id INTEGER REFERENCES boat(id), date TEXT, trophy TEXT, rank INTEGER, minutes REAL, status TEXT);
INSERT INTO race_result VALUES (1,1,1,'2022-06-18','Oyster Cup',1,84.5,'FIN'),(2,2,3,'2022-06-18','Oyster Cup',6,112.2,'FIN'),(3,3,2,'2023-09-10','Beacon Salver',NULL,NULL,'RET');
CREATE TABLE subscription (member_id INTEGER REFERENCES member(id), year INTEGER, amount REAL, paid_on TEXT, method TEXT, PRIMARY KEY (member_id, year));
INSERT INTO subscription VALUES (1,2022,400,'2022-01-09','direct debit'),(2,2023,65,'2023-03-02','cash'),(3,2023,110,NULL,NULL);
