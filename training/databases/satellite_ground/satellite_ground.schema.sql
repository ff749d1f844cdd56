CREATE TABLE Satellites (satellite_id INTEGER PRIMARY KEY, satellite_name TEXT, operator TEXT, purpose TEXT, launch_year INTEGER, mass_kg REAL, altitude_km INTEGER, active TEXT);
CREATE TABLE Ground_Stations (station_id INTEGER PRIMARY KEY, station_name TEXT, country TEXT, latitude REAL, longitude REAL, elevation INTEGER, number_of_dishes INTEGER);
CREATE TABLE Contacts (contact_id INTEGER PRIMARY KEY, satellite_id INTEGER REFERENCES Satellites(satellite_id), station_id INTEGER REFERENCES Ground_Stations(station_id), contact_date DATE, band TEXT, duration_minutes REAL, data_gb REAL, successful TEXT);
INSERT INTO Satellites VALUES (1,'Nimbus Eye','OrbitWorks','weather',2016,1240,820,'Y'),(2,'Relay 9','Skylink','communications',2009,4100,35786,'N'),(3,'Terra Cube','OrbitWorks','imaging',2022,12,510,'Y');
INSERT INTO Ground_Stations VALUES (1,'Frost Point','Norway',78.2,15.4,460,11),(2,'Red Plain','Australia',-29.1,115.3,250,4),(3,'Alto Seco','Chile',-23.4,-67.9,2900,2);
INSERT INTO Contacts VALUES (1,1,1,'2024-03-01','Ka',11.5,84,'Y'),(2,3,2,'2024-03-01','UHF',6,0.4,'N'),(3,1,3,'2024-03-02','Ku',9.2,51,'Y');
