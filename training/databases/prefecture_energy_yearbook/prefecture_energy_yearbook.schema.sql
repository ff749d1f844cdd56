CREATE TABLE Zone (ZoneCode TEXT PRIMARY KEY, Name TEXT, Operator TEXT, Climate TEXT);
INSERT INTO Zone VALUES ('Z1','Upland Grid','Norlink','cold'),('Z2','Delta Grid','Meridian Power','humid'),('Z3','Plateau Grid','Norlink','arid');
CREATE TABLE Prefecture (PrefCode INTEGER PRIMARY KEY, Name TEXT, Capital TEXT, ZoneCode TEXT REFERENCES Zone(ZoneCode), Area REAL, Island INTEGER, IncomeBand TEXT, Governor TEXT);
INSERT INTO Prefecture VALUES (11,'Karsova','Belmit','Z1',8420,0,'H','Elena Rusk'),(24,'Ondara','Port Sele','Z2',2310,1,'M','Hugo Maalouf'),(37,'Tessary','Quill','Z3',15900,0,'L','Wen Adler');
CREATE TABLE Carrier (CarrierCode TEXT PRIMARY KEY, Name TEXT, Class TEXT, CarbonFactor REAL, Note TEXT);
INSERT INTO Carrier VALUES ('LG','Lignite','FOS',364,'Includes briquettes'),('WD','Wind','REN',0,'Onshore and offshore'),('NG','Natural gas','FOS',202,NULL);
CREATE TABLE Sector (SectorCode INTEGER PRIMARY KEY, Name TEXT);
INSERT INTO Sector VALUES (1,'Households'),(2,'Industry'),(3,'Transport');
CREATE TABLE Production (PrefCode INTEGER REFERENCES Prefecture(PrefCode), CarrierCode TEXT REFERENCES Carrier(CarrierCode), Year INTEGER, Value REAL, Plants INTEGER, Rank INTEGER, Flag TEXT);
INSERT INTO Production VALUES (11,'LG',2010,18400,3,1,'F'),(24,'WD',2019,2650,17,4,'P'),(37,'NG',2015,7300,2,6,'E');
CREATE TABLE Consumption (PrefCode INTEGER REFERENCES Prefecture(PrefCode), CarrierCode TEXT REFERENCES Carrier(CarrierCode), SectorCode INTEGER REFERENCES Sector(SectorCode), Year INTEGER, Value REAL, Rank INTEGER, Flag TEXT);
INSERT INTO Consumption VALUES (11,'NG',1,2015,3900,5,'F'),(24,'NG',3,2019,410,22,'E'),(37,'LG',2,2010,6100,2,'F');
CREATE TABLE Price (PrefCode INTEGER REFERENCES Prefecture(PrefCode), CarrierCode TEXT REFERENCES Carrier(CarrierCode), Year INTEGER, Half TEXT, Value REAL, TaxShare REAL);
INSERT INTO Price VALUES (11,'NG',2015,'S1',61.5,22),(24,'NG',2019,'S2',88.2,27.5),(37,'LG',2010,'S1',19.4,8);
CREATE TABLE Subsidy (PrefCode INTEGER REFERENCES Prefecture(PrefCode), CarrierCode TEXT REFERENCES Carrier(CarrierCode), Year INTEGER, Programme TEXT, Value REAL, Recipients INTEGER);
INSERT INTO Subsidy VALUES (24,'WD',2019,'Clean Coast',4200000,36),(11,'LG',2010,'Pit Transition',9100000,3),(37,'NG',2015,'Warm Homes',760000,5100);
CREATE TABLE Profile (PrefCode INTEGER REFERENCES Prefecture(PrefCode), Year INTEGER, Residents INTEGER, Dwellings INTEGER, GDP REAL,
  HDD INTEGER,
  CDD INTEGER,
  SunHours INTEGER,
  CO2 REAL,
  SAIDI REAL,
  SmartMeters INTEGER,
  FuelPovPct REAL
);
INSERT INTO Profile VALUES (11,2015,1240000,530000,48200,4100,60,1510,11800,42.5,88000,9.1),(24,2019,386000,171000,11900,900,780,2480,1420,131,120500,13.4),(37,2010,702000,266000,14300,2200,540,3020,5100,96.8,0,21.7);
