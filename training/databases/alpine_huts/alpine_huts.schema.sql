CREATE TABLE Hut (HutId INTEGER PRIMARY KEY, HutName TEXT, Valley TEXT, Altitude INTEGER, NumBeds INTEGER, NightlyRate REAL, OpenInWinter TEXT);
CREATE TABLE Trail (TrailId INTEGER PRIMARY KEY, TrailName TEXT, FromHut INTEGER REFERENCES Hut(HutId), ToHut INTEGER REFERENCES Hut(HutId), Distance REAL, Ascent INTEGER, Difficulty TEXT);
CREATE TABLE Hiker (HikerId INTEGER PRIMARY KEY, FullName TEXT, Country TEXT, Age INTEGER, Email TEXT);
CREATE TABLE Stay (StayId INTEGER PRIMARY KEY, HikerId INTEGER REFERENCES Hiker(HikerId), HutId INTEGER REFERENCES Hut(HutId), ArrivalDate DATE, Nights INTEGER, AmountPaid REAL);
INSERT INTO Hut VALUES (1,'Ibex Lodge','Val Rosa',2450,60,42,'Yes'),(2,'Edelweiss','Kaltental',1980,34,35,'No'),(3,'Col Bivouac','Val Rosa',3105,12,18,'No');
INSERT INTO Trail VALUES (1,'Marmot Way',1,2,11.4,420,'easy'),(2,'Glacier Traverse',1,3,7.2,890,'hard'),(3,'Larch Path',2,1,12.5,760,'moderate');
INSERT INTO Hiker VALUES (1,'Jonas Eder','Austria',34,'jonas@example.org'),(2,'Chiara Neri','Italy',27,'chiara@example.com'),(3,'Luc Favre','France',58,'luc@example.net');
INSERT INTO Stay VALUES (1,1,1,'2023-07-11',2,84),(2,2,3,'2023-08-02',1,18),(3,3,2,'2024-06-29',3,105);
