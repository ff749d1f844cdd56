CREATE TABLE pools (poolKey INTEGER PRIMARY KEY, name TEXT, city TEXT, seats INTEGER, depth REAL, indoor TEXT);
INSERT INTO pools VALUES (1,'Lido Centrale','Marenza',3200,2.2,'N'),(2,'Harbour Baths','Skelby',1400,2.0,'Y'),(3,'Aquadome','Torvik',5100,3.0,'Y');
CREATE TABLE clubs (clubKey TEXT PRIMARY KEY, name TEXT,
  conf TEXT,
  estYr INTEGER,
  homePool INTEGER REFERENCES pools(poolKey));
INSERT INTO clubs VALUES ('MAR','Marenza Marlins','S',1931,1),('SKE','Skelby Otters','N',1968,2),('TOR','Torvik Orcas','N',1994,3);
CREATE TABLE athletes (athKey INTEGER PRIMARY KEY,
  givenNm TEXT,
  famNm TEXT,
  pos TEXT,
  htCm INTEGER,
  wtKg INTEGER,
  bDate TEXT,
  bTown TEXT,
  retYr INTEGER
);
INSERT INTO athletes VALUES (1,'Luka','Brenner','CF',196,104,'1986-02-17','Marenza',2019),(2,'Anders','Holm','GK',201,95,'1992-07-05','Torvik',NULL),(3,'Teo','Vasko','W',183,82,'1997-12-21','Skelby',NULL);
CREATE TABLE clubSeason (club TEXT REFERENCES clubs(clubKey),
  yr INTEGER,
  coach TEXT,
  W INTEGER,
  L INTEGER,
  D INTEGER,
  GF INTEGER,
  GA INTEGER,
  rnk INTEGER,
  poRes TEXT,
  att INTEGER
);
INSERT INTO clubSeason VALUES ('MAR',2014,'Pavel Drozd',17,3,2,268,181,1,'CH',28400),('SKE',2017,'Emil Sand',8,12,2,199,224,9,NULL,9100),('TOR',2018,'Rita Kovac',14,6,2,241,203,3,'SF',40200);
CREATE TABLE regularStats (ath INTEGER REFERENCES athletes(athKey),
  club TEXT REFERENCES clubs(clubKey),
  yr INTEGER,
  GP INTEGER,
  G INTEGER,
  A INTEGER,
  SH INTEGER,
  STL INTEGER,
  EXC INTEGER,
  SV INTEGER
);
INSERT INTO regularStats VALUES (1,'MAR',2014,22,61,12,118,9,14,0),(2,'TOR',2018,21,0,6,1,17,2,231),(3,'SKE',2017,19,27,30,74,22,19,0);
CREATE TABLE playoffStats (ath INTEGER REFERENCES athletes(athKey),
  club TEXT REFERENCES clubs(clubKey),
  yr INTEGER,
  GP INTEGER,
  G INTEGER,
  A INTEGER,
  EXC INTEGER,
  SV INTEGER
);
INSERT INTO playoffStats VALUES (1,'MAR',2014,6,19,3,5,0),(2,'TOR',2018,4,0,1,0,47),(3,'TOR',2018,3,4,5,2,0);
CREATE TABLE contracts (ath INTEGER REFERENCES athletes(athKey),
  club TEXT REFERENCES clubs(clubKey),
  yr INTEGER,
  sal INTEGER,
  bonus INTEGER,
  capNo INTEGER
);
INSERT INTO contracts VALUES (1,'MAR',2014,88000,12000,9),(2,'TOR',2018,64000,0,1),(3,'SKE',2017,21000,1500,4);
CREATE TABLE draft (ath INTEGER REFERENCES athletes(athKey),
  club TEXT REFERENCES clubs(clubKey),
  yr INTEGER,
  rnd INTEGER,
  rnk INTEGER,
  academy TEXT
);
INSERT INTO draft VALUES (1,'SKE',2005,1,1,'Delfino Youth'),(2,'TOR',2011,2,15,'Nordsim'),(3,'SKE',2016,1,6,'Nordsim');
CREATE TABLE honours (ath INTEGER REFERENCES athletes(athKey),
  yr INTEGER,
  name TEXT);
INSERT INTO honours VALUES (1,2014,'MVP'),(2,2018,'Golden Cap'),(3,2017,'Best Newcomer');
