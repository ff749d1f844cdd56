CREATE TABLE Brdr (BrdrKey INTEGER PRIMARY KEY,
  Nm TEXT,
  Hq TEXT,
  Pub INTEGER,
  Www TEXT
);
INSERT INTO Brdr VALUES (1,'Fenland Seeds','Ely',0,'www.fenseeds.example'),(2,'State Crop Institute','Arnby',1,'www.sci.example'),(3,'Saatwerk','Lindau',0,NULL);
CREATE TABLE Cv (CvKey INTEGER PRIMARY KEY,
  Nm TEXT,
  Crop TEXT,
  Hab TEXT,
  BrdrKey INTEGER REFERENCES Brdr(BrdrKey),
  Par INTEGER REFERENCES Cv(CvKey),
  RelYr INTEGER,
  HtCm INTEGER,
  SdPrc REAL,
  Stat TEXT
);
INSERT INTO Cv VALUES (1,'Harrier','wheat','W',1,NULL,2009,88,510,'outclassed'),(2,'Merlin Gold','wheat','W',1,1,2018,79,640,'recommended'),(3,'Odessa','barley','S',3,NULL,2020,72,575,'candidate');
CREATE TABLE Stn (StnKey INTEGER PRIMARY KEY,
  Nm TEXT,
  Rgn TEXT,
  Soil TEXT,
  Ph REAL,
  RnMm INTEGER,
  Irr TEXT,
  MgrFn TEXT,
  MgrLn TEXT
);
INSERT INTO Stn VALUES (1,'Highfield','East','clay',7.4,580,'N','Owen','Pratt'),(2,'Sandy Lodge','South','sand',6.1,640,'Y','Clara','Dunn'),(3,'Kirk Brae','North','loam',5.8,960,'N','Isla','Muir');
CREATE TABLE YldTrl (CvKey INTEGER REFERENCES Cv(CvKey),
  StnKey INTEGER REFERENCES Stn(StnKey),
  Yr INTEGER,
  Tha REAL,
  Rnk INTEGER,
  Plots INTEGER,
  HrvDt TEXT,
  Stat TEXT
);
INSERT INTO YldTrl VALUES (2,1,2021,11.4,1,4,'2021-08-12','valid'),(1,3,2019,8.7,9,3,'2019-09-01','valid'),(3,2,2022,6.2,4,4,'2022-07-28','void');
CREATE TABLE DiseaseTrl (CvKey INTEGER REFERENCES Cv(CvKey),
  StnKey INTEGER REFERENCES Stn(StnKey),
  Yr INTEGER,
  Dis TEXT,
  Scr INTEGER,
  Rnk INTEGER,
  Plots INTEGER,
  Stat TEXT
);
INSERT INTO DiseaseTrl VALUES (1,1,2019,'yellow rust',3,14,2,'valid'),(2,3,2021,'septoria',8,2,2,'valid'),(3,2,2022,'mildew',6,5,3,'void');
CREATE TABLE FrostTrl (CvKey INTEGER REFERENCES Cv(CvKey),
  StnKey INTEGER REFERENCES Stn(StnKey),
  Yr INTEGER,
  MinT REAL,
  SurvPct REAL,
  Scr INTEGER,
  Rnk INTEGER
);
INSERT INTO FrostTrl VALUES (1,3,2018,-17,92,8,1),(2,3,2021,-12.5,81,6,5),(3,1,2021,-9,44,2,18);
CREATE TABLE BakingTrl (CvKey INTEGER REFERENCES Cv(CvKey),
  StnKey INTEGER REFERENCES Stn(StnKey),
  Yr INTEGER,
  Prot REAL,
  LfVol INTEGER,
  Scr INTEGER,
  Rnk INTEGER
);
INSERT INTO BakingTrl VALUES (2,1,2021,13.1,3650,9,1),(1,1,2019,11.2,3100,5,8),(2,2,2022,12.4,3480,7,3);
