CREATE TABLE organisers (organiserId INTEGER PRIMARY KEY, name TEXT, email TEXT, url TEXT, nonProfit TEXT);
INSERT INTO organisers VALUES (1,'Ridgeline Events','info@ridgeline.org','https://ridgeline.org','TRUE'),(2,'Dust Devil Racing','hi@dustdevil.com','https://dustdevil.com','FALSE'),(3,'Fernwood Striders','run@fernwood.net',NULL,'TRUE');
CREATE TABLE races (raceId INTEGER PRIMARY KEY, name TEXT, organiserId INTEGER REFERENCES organisers(organiserId), date TEXT, state TEXT, distanceKm REAL, elevationGain INTEGER, terrain TEXT, cutoffHours INTEGER, fee REAL, maxEntrants INTEGER, url TEXT);
INSERT INTO races VALUES (1,'Wolf Creek Hundred',1,'2018-07-21','Colorado',161,7200,'mountain',36,340,250,'https://wolfcreek.run'),(2,'Mesa Moonlight',2,'2019-03-09','Arizona',80,1100,'desert',16,165,400,'https://mesamoon.run'),(3,'Cedar Loop',3,'2019-10-05','Oregon',50,1650,'forest',10,90,180,NULL);
CREATE TABLE runners (runnerId INTEGER PRIMARY KEY, givenName TEXT, familyName TEXT, gender TEXT, dob TEXT, city TEXT, state TEXT, email TEXT, rankingPoints INTEGER);
INSERT INTO runners VALUES (1,'Dana','Whitlock','W','1985-05-17','Boulder','Colorado','dana.w@gmail.com',742),(2,'Emilio','Reyes','M','1972-12-01','Tucson','Arizona','ereyes@yahoo.com',610),(3,'Priya','Nair','W','1996-08-23','Bend','Oregon','pnair@gmail.com',688);
CREATE TABLE shoes (shoeId INTEGER PRIMARY KEY, brand TEXT, model TEXT, dropMm INTEGER, weightGrams INTEGER, price REAL);
INSERT INTO shoes VALUES (1,'Talus','Goat 4',4,290,145),(2,'Nimbra','Flatfoot',0,255,130),(3,'Talus','Scree Pro',8,320,180);
CREATE TABLE entries (entryId INTEGER PRIMARY KEY, raceId INTEGER REFERENCES races(raceId), runnerId INTEGER REFERENCES runners(runnerId), pacerId INTEGER REFERENCES runners(runnerId), shoeId INTEGER REFERENCES shoes(shoeId), bib INTEGER, date TEXT,
 status TEXT, finishMinutes INTEGER, place INTEGER, donation REAL);
INSERT INTO entries VALUES (1,1,1,3,1,17,'2018-01-10','FIN',1395,4,50),(2,2,2,NULL,2,203,'2018-12-02','DNF',NULL,NULL,0),(3,3,3,NULL,3,88,'2019-06-30','DNS',NULL,NULL,20);
CREATE TABLE aidStations (stationId INTEGER PRIMARY KEY, raceId INTEGER REFERENCES races(raceId), name TEXT, kmMark REAL, elevation INTEGER, hasMedic INTEGER, hotFood INTEGER, volunteers INTEGER, captain TEXT);
INSERT INTO aidStations VALUES (1,1,'Hope Saddle',64.5,3650,1,1,14,'Gus Arden'),(2,2,'Coyote Wash',22,720,0,0,5,'Lena Fry'),(3,3,'Old Mill',31,410,0,1,8,'Tom Beck');
CREATE TABLE splits (entryId INTEGER REFERENCES entries(entryId), stationId INTEGER REFERENCES aidStations(stationId), minutesIn INTEGER, minutesOut INTEGER, place INTEGER, heartRate INTEGER);
INSERT INTO splits VALUES (1,1,512,521,9,148),(2,2,150,153,61,161),(1,3,240,242,7,139);
