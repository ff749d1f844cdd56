CREATE TABLE firm (
  firmNo INTEGER PRIMARY KEY,
  trdName TEXT,
  addr TEXT,
  tel TEXT,
  estYr INTEGER,
  hasApp INTEGER
);
INSERT INTO firm VALUES (1,'Arrow Cars','5 Station Yard','555-8080',1984,1),(2,'Nightjar Cabs','71 Dock Road','555-2424',2011,0),(3,'Five Ways Taxis','2 The Cross','555-5555',1969,1);
CREATE TABLE cabbie (
  bdgNo INTEGER PRIMARY KEY,
  fName TEXT,
  sName TEXT,
  gndr TEXT,
  dob DATE,
  licFrom DATE,
  licTo DATE,
  licSt TEXT,
  worksFor INTEGER REFERENCES firm(firmNo)
);
INSERT INTO cabbie VALUES (2201,'Hamid','Rahimi','M','1972-09-14','1999-03-01','2025-02-28','V',1),(3478,'Joy','Addison','F','1986-01-26','2014-07-10','2024-07-09','V',3),(4190,'Kevin','Stroud','M','1994-12-05','2020-10-19','2023-10-18','S',2);
CREATE TABLE cab (
  plt TEXT PRIMARY KEY,
  ownr INTEGER REFERENCES cabbie(bdgNo),
  clr TEXT,
  sts INTEGER,
  regYr INTEGER,
  co2 INTEGER,
  wav TEXT
);
INSERT INTO cab VALUES ('HC101',2201,'black',6,2018,29,'Y'),('HC245',3478,'white',4,2021,0,'N'),('HC377',2201,'silver',8,2012,198,'Y');
CREATE TABLE ofcr (
  ofcrNo INTEGER PRIMARY KEY,
  fName TEXT,
  sName TEXT,
  grd TEXT,
  team TEXT
);
INSERT INTO ofcr VALUES (1,'Beth','Carver','senior','Night'),(2,'Tunde','Lyle','junior','Day'),(3,'Marta','Engel','manager','Day');
CREATE TABLE knwTest (
  id INTEGER PRIMARY KEY,
  bdgNo INTEGER REFERENCES cabbie(bdgNo),
  ofcrNo INTEGER REFERENCES ofcr(ofcrNo),
  dt DATE,
  pts INTEGER,
  dur INTEGER,
  amt REAL,
  rslt TEXT
);
INSERT INTO knwTest VALUES (1,3478,3,'2014-06-02',92,50,65,'pass'),(2,4190,2,'2020-08-11',58,75,90,'fail'),(3,4190,3,'2020-09-29',81,60,90,'pass');
CREATE TABLE spotChk (
  id INTEGER PRIMARY KEY,
  bdgNo INTEGER REFERENCES cabbie(bdgNo),
  ofcrNo INTEGER REFERENCES ofcr(ofcrNo),
  plt TEXT REFERENCES cab(plt),
  dt DATE,
  loc TEXT,
  dur INTEGER,
  nFlt INTEGER,
  rslt TEXT
);
INSERT INTO spotChk VALUES (1,2201,1,'HC101','2022-12-17','Central Station',10,0,'pass'),(2,4190,1,'HC377','2023-02-04','Dock Road',25,4,'fail'),(3,3478,2,'HC245','2023-05-15','Market Square',8,1,'pass');
CREATE TABLE sanction (
  id INTEGER PRIMARY KEY,
  bdgNo INTEGER REFERENCES cabbie(bdgNo),
  ofcrNo INTEGER REFERENCES ofcr(ofcrNo),
  dt DATE,
  loc TEXT,
  rsn TEXT,
  pts INTEGER,
  amt REAL
);
INSERT INTO sanction VALUES (1,4190,1,'2023-02-04','Dock Road','bald tyres',6,200),(2,2201,2,'2021-06-21','Central Station','no badge shown',2,50),(3,4190,1,'2022-10-30','Market Square','overcharging',4,150);
CREATE TABLE renewal (
  id INTEGER PRIMARY KEY,
  bdgNo INTEGER REFERENCES cabbie(bdgNo),
  ofcrNo INTEGER REFERENCES ofcr(ofcrNo),
  dt DATE,
  yrs INTEGER,
  amt REAL,
  rslt TEXT
);
INSERT INTO renewal VALUES (1,2201,3,'2022-02-14',3,310,'approved'),(2,3478,2,'2021-06-28',3,295,'approved'),(3,4190,3,'2023-09-25',0,120,'refused');
