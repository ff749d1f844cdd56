CREATE TABLE Harbors (HarborCode TEXT PRIMARY KEY, Name TEXT, Coast TEXT, Berths INTEGER, Depth REAL);
INSERT INTO Harbors VALUES ('GUL','Gull Haven','West',320,4.5),('STM','St Maren','South',850,7),('NOR','Norwick','North',90,2.8);
CREATE TABLE Sailors (SailorID INTEGER PRIMARY KEY, `First Name` TEXT, `Last Name` TEXT, Gender TEXT, `Birth Date` TEXT, `Sea Miles` INTEGER, Professional TEXT);
INSERT INTO Sailors VALUES (1,'Isla','Drummond','female','1983-05-06',64000,'true'),(2,'Bruno','Keller','male','1961-09-17',21000,'false'),(3,'Tomas','Reyl','male','1995-02-28',8800,'true');
CREATE TABLE Materials (MaterialID INTEGER PRIMARY KEY, Material TEXT);
INSERT INTO Materials VALUES (1,'carbon'),(2,'wood'),(3,'fibreglass');
CREATE TABLE Yachts (`Sail Number` TEXT PRIMARY KEY, Name TEXT, Designer TEXT, Launched INTEGER, Length REAL, Beam REAL, Draft REAL, Displacement INTEGER, `Sail Area` REAL, Handicap REAL, Hull INTEGER REFERENCES Materials(MaterialID), Owner INTEGER REFERENCES Sailors(SailorID), Skipper INTEGER REFERENCES Sailors(SailorID), `Home Port` TEXT REFERENCES Harbors(HarborCode));
INSERT INTO Yachts VALUES ('X4410','Wild Goose','Ann Farrow',2016,15.8,4.4,3.5,7200,168,1.39,1,2,1,'STM'),('K208','Morwenna','Olaf Lind',1964,12.1,3.3,1.9,9800,74,0.91,2,2,2,'GUL'),('F77','Banshee','Ann Farrow',2008,10.9,3.6,2.2,4600,81,1.04,3,3,3,'NOR');
CREATE TABLE Races (RaceID INTEGER PRIMARY KEY, Name TEXT, Year INTEGER, Origin TEXT REFERENCES Harbors(HarborCode), Destination TEXT REFERENCES Harbors(HarborCode), Distance INTEGER, `Max Wind` INTEGER);
INSERT INTO Races VALUES (1,'Lighthouse Challenge',2017,'GUL','STM',605,42),(2,'Northern Dash',2018,'STM','NOR',240,18),(3,'Round the Skerries',2019,'NOR','NOR',130,27);
CREATE TABLE Entries (RaceID INTEGER REFERENCES Races(RaceID), Yacht TEXT REFERENCES Yachts(`Sail Number`), Date TEXT, Amount REAL, Crew INTEGER, Status TEXT);
INSERT INTO Entries VALUES (1,'X4410','2017-01-09',1450,12,'accepted'),(2,'K208','2018-03-21',420,6,'waitlisted'),(3,'F77','2019-04-02',260,2,'accepted');
CREATE TABLE Finishes (RaceID INTEGER REFERENCES Races(RaceID), Yacht TEXT REFERENCES Yachts(`Sail Number`), Date TEXT, Hours REAL, Position INTEGER, Amount REAL
);
INSERT INTO Finishes VALUES (1,'X4410','2017-08-09',61.5,1,5000),(2,'F77','2018-06-17',39.2,7,0),(3,'K208','2019-07-14',26.8,3,400);
CREATE TABLE Retirements (RaceID INTEGER REFERENCES Races(RaceID), Yacht TEXT REFERENCES Yachts(`Sail Number`), Date TEXT, Hours REAL, Reason TEXT, Amount REAL,
 Refuge TEXT REFERENCES Harbors(HarborCode));
INSERT INTO Retirements VALUES (1,'K208','2017-08-07',19,'dismasted',38000,'GUL'),(1,'F77','2017-08-08',33.5,'crew injury',0,'STM'),(3,'X4410','2019-07-13',4,'rudder',6200,'NOR');
CREATE TABLE Protests (ProtestID INTEGER PRIMARY KEY, RaceID INTEGER REFERENCES Races(RaceID), Protestor TEXT REFERENCES Yachts(`Sail Number`), Protestee TEXT REFERENCES Yachts(`Sail Number`), Date TEXT, Reason TEXT, Status TEXT, Hours REAL
);
INSERT INTO Protests VALUES (1,1,'K208','X4410','2017-08-10','collision','upheld',2),(2,2,'F77','K208','2018-06-18','missed mark','dismissed',0),(3,3,'X4410','F77','2019-07-15','engine use','withdrawn',0);
