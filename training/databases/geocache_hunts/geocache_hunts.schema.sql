CREATE TABLE Players (PlayerID INTEGER PRIMARY KEY, Username TEXT, RealName TEXT, Membership TEXT, Joined TEXT, HomeCounty TEXT, Points INTEGER, ProfileUrl TEXT);
INSERT INTO Players VALUES (1,'mossyboots','Edith Crane','Premium','3/14/2009','Marlow',5120,'geo.example/u/mossyboots'),(2,'TupperHunter','Raj Patel','Basic','11/2/2015','Ashby',860,'geo.example/u/tupper'),(3,'nightowl77','Sven Aker','Premium','7/30/2012','Marlow',2975,NULL);
CREATE TABLE CacheKinds (KindID INTEGER PRIMARY KEY, Kind TEXT, Description TEXT);
INSERT INTO CacheKinds VALUES (1,'Traditional','A container at the posted spot'),(2,'Mystery','Solve a puzzle first'),(3,'Multi','Several stages');
CREATE TABLE Parks (ParkID INTEGER PRIMARY KEY, Name TEXT, County TEXT, Acres INTEGER, DogsAllowed TEXT);
INSERT INTO Parks VALUES (1,'Heron Marsh','Marlow',640,'N'),(2,'Beacon Woods','Ashby',2100,'Y'),(3,'Mill Green','Ashby',35,'Y');
CREATE TABLE Caches (Code TEXT PRIMARY KEY, Name TEXT, Owner INTEGER REFERENCES Players(PlayerID), KindID INTEGER REFERENCES CacheKinds(KindID), ParkID INTEGER REFERENCES Parks(ParkID), Size TEXT, Difficulty REAL, Terrain REAL, Lat REAL, Lon REAL, Placed TEXT, Status TEXT, Hint TEXT, Points INTEGER
);
INSERT INTO Caches VALUES ('GX1A4','Troll Bridge',1,1,1,'micro',2,1.5,51.57,-0.77,'2012-04-21','active','magnetic',48),('GX7K2','Cipher Oak',3,2,2,'regular',4.5,3,52.74,-1.47,'2016-09-10','archived',NULL,112),('GX9Q0','Three Stiles',1,3,3,'small',1.5,1,52.7,-1.4,'2020-02-29','disabled','under the stone',7);
CREATE TABLE Logs (LogID INTEGER PRIMARY KEY, CacheCode TEXT REFERENCES Caches(Code), PlayerID INTEGER REFERENCES Players(PlayerID), Date TEXT, Type TEXT, Text TEXT, Photos INTEGER, MinutesSearched INTEGER);
INSERT INTO Logs VALUES (1,'GX1A4',2,'2016-05-01','found','Quick find, thanks',0,5),(2,'GX7K2',1,'2017-01-15','dnf','Too many muggles about',1,45),(3,'GX9Q0',3,'2021-06-06','maintenance','Logbook is wet',2,12);
CREATE TABLE Trackables (TagID INTEGER PRIMARY KEY, Name TEXT, Owner INTEGER REFERENCES Players(PlayerID), Type TEXT, Goal TEXT, Released TEXT, Status TEXT);
INSERT INTO Trackables VALUES (1,'Wandering Gnome',2,'bug','See the ocean','2016-06-12','travelling'),(2,'Silver Compass',1,'coin','Visit 100 caches','2013-03-03','missing'),(3,'Rubber Duck',3,'bug','Return home','2019-08-24','retired');
CREATE TABLE Moves (MoveID INTEGER PRIMARY KEY, TagID INTEGER REFERENCES Trackables(TagID), Carrier INTEGER REFERENCES Players(PlayerID), FromCache TEXT REFERENCES Caches(Code), ToCache TEXT REFERENCES Caches(Code), Date TEXT, Miles REAL);
INSERT INTO Moves VALUES (1,1,1,'GX1A4','GX7K2','2016-10-02',86.4),(2,2,3,'GX7K2','GX9Q0','2020-03-15',4.1),(3,1,3,'GX7K2','GX1A4','2017-04-09',86.4);
