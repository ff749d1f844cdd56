CREATE TABLE Grower (grwID INTEGER PRIMARY KEY,
  farmNm TEXT,
  ownFirst TEXT,
  ownLast TEXT,
  cnty TEXT,
  acres INTEGER,
  org TEXT,
  coopYr INTEGER
);
CREATE TABLE Cmdty (cmID TEXT PRIMARY KEY,
  cmNm TEXT,
  lbBu INTEGER,
  maxMst REAL
);
CREATE TABLE Elev (elvID INTEGER PRIMARY KEY,
  town TEXT,
  capBu INTEGER,
  rail INTEGER,
  mgr TEXT
);
CREATE TABLE Contr (ctNo INTEGER PRIMARY KEY,
  grwID INTEGER REFERENCES Grower(grwID),
  cmID TEXT REFERENCES Cmdty(cmID),
  sgnDt TEXT,
  cropYr INTEGER,
  bu INTEGER,
  px REAL,
  ctTyp TEXT,
  stat TEXT
);
CREATE TABLE Tkt (tktNo INTEGER PRIMARY KEY,
  ctNo INTEGER REFERENCES Contr(ctNo),
  elvID INTEGER REFERENCES Elev(elvID),
  dt TEXT,
  grsLb INTEGER,
  tareLb INTEGER,
  mst REAL,
  fm REAL,
  grd INTEGER,
  dock REAL
);
CREATE TABLE Quote (cmID TEXT REFERENCES Cmdty(cmID),
  dt TEXT,
  opn REAL,
  hi REAL,
  lo REAL,
  cls REAL,
  vol INTEGER
);
CREATE TABLE Resale (rsID INTEGER PRIMARY KEY,
  elvID INTEGER REFERENCES Elev(elvID),
  cmID TEXT REFERENCES Cmdty(cmID),
  byr TEXT,
  bu INTEGER,
  px REAL,
  via TEXT,
  shpDt TEXT
);
INSERT INTO Grower VALUES (1,'Three Willows','Arlen','Voigt','Story',1840,'N',1991),(2,'Sandhill Acres','Peggy','Duane','Boone',420,'Y',2012),(3,'Kettle Creek','Luis','Ybarra','Story',3100,'N',2005);
INSERT INTO Cmdty VALUES ('ZC','Corn',56,15.5),('ZS','Soybeans',60,13),('ZO','Oats',32,14);
INSERT INTO Elev VALUES (1,'Colby',2400000,1,'Nan Hruska'),(2,'Pilot Mound',650000,0,'Ed Tolle'),(3,'Zearing',1100000,1,'Cal Ritter');
INSERT INTO Contr VALUES (3001,1,'ZC','2021-03-15',2021,40000,4.85,'FWD','F'),(3002,2,'ZO','2022-07-28',2022,6000,5.1,'SPOT','O'),(3003,3,'ZS','2022-02-09',2022,25000,14.2,'BASIS','X');
INSERT INTO Tkt VALUES (1,3001,1,'2021-10-12',79800,26100,16.8,1.2,2,84.5),(2,3001,3,'2021-10-13',80100,26300,15.1,0.6,1,0),(3,3002,2,'2022-08-01',52000,22400,12.9,3.4,3,41);
INSERT INTO Quote VALUES ('ZC','2021-03-15',5.38,5.52,5.33,5.49,281000),('ZS','2022-02-09',15.7,15.99,15.61,15.95,190400),('ZO','2022-07-28',4.6,4.66,4.41,4.44,820);
INSERT INTO Resale VALUES (1,1,'ZC','Prairie Ethanol',300000,5.9,'rail','2022-01-20'),(2,2,'ZO','Hearth Mills',5000,5.75,'truck','2022-09-14'),(3,3,'ZS','Delta Crush',110000,15.3,'barge','2022-11-02');
