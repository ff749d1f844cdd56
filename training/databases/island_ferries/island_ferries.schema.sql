CREATE TABLE Ports (PortID INTEGER PRIMARY KEY, PortName TEXT, Island TEXT, NumOfBerths INTEGER, WaterDepth REAL);
CREATE TABLE Ferries (FerryID INTEGER PRIMARY KEY, FerryName TEXT, LaunchYear INTEGER, Length REAL, PassengerCapacity INTEGER, FuelType TEXT, HomePort INTEGER REFERENCES Ports(PortID));
CREATE TABLE Captains (CaptainID INTEGER PRIMARY KEY, FirstName TEXT, LastName TEXT, Country TEXT, Age INTEGER, YearsExperience INTEGER);
CREATE TABLE Crossings (CrossingID INTEGER PRIMARY KEY, FerryID INTEGER REFERENCES Ferries(FerryID), CaptainID INTEGER REFERENCES Captains(CaptainID), FromPort INTEGER REFERENCES Ports(PortID), ToPort INTEGER REFERENCES Ports(PortID), SailDate DATE, DurationMinutes INTEGER, NumPassengers INTEGER, Fare REAL);
INSERT INTO Ports VALUES (1,'Skarvik','Holm',4,8.5),(2,'Port Ennis','Tarra',2,5.0),(3,'Lundhaven','Holm',6,11.2);
INSERT INTO Ferries VALUES (1,'Sea Thrift',1999,64.5,420,'Diesel',1),(2,'Morning Tern',2020,48,250,'Electric',3),(3,'Grey Seal',2012,90,800,'Hybrid',3);
INSERT INTO Captains VALUES (1,'Ingrid','Moe','Norway',54,28),(2,'Colm','Hearne','Ireland',41,12),(3,'Pia','Lassen','Denmark',35,7);
INSERT INTO Crossings VALUES (1,1,1,1,2,'2024-05-03',55,310,14.5),(2,2,3,3,1,'2024-05-03',25,120,6),(3,3,2,2,3,'2024-06-17',80,655,21);
