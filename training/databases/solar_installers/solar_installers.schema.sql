CREATE TABLE Installer (Installer_ID INTEGER PRIMARY KEY, Company TEXT, State TEXT, Num_of_Vans INTEGER, Review_Score REAL, Accredited TEXT);
CREATE TABLE Panel (Panel_ID INTEGER PRIMARY KEY, Model TEXT, Manufacturer TEXT, Made_In TEXT, Watts INTEGER, Efficiency REAL, Warranty_Years INTEGER);
CREATE TABLE Installation (Installation_ID INTEGER PRIMARY KEY, Installer_ID INTEGER REFERENCES Installer(Installer_ID), Panel_ID INTEGER REFERENCES Panel(Panel_ID), Owner_Name TEXT, State TEXT, Roof_Type TEXT, Number_of_Panels INTEGER, Has_Battery TEXT, Year INTEGER, Cost REAL);
CREATE TABLE Yearly_Output (Installation_ID INTEGER REFERENCES Installation(Installation_ID), Year INTEGER, Generated_kWh REAL, Exported_kWh REAL);
INSERT INTO Installer VALUES (1,'SunUp','Arizona',12,4.6,'Y'),(2,'Ray Brothers','Nevada',3,3.8,'N'),(3,'Mesa Power','Utah',7,4.9,'Y');
INSERT INTO Panel VALUES (1,'Helio 400','Lumina','Germany',400,21.3,25),(2,'EcoCell','Brightway','China',330,18.9,12),(3,'Apex Black','Lumina','Korea',445,22.8,30);
INSERT INTO Installation VALUES (1,1,1,'Carla Ruiz','Arizona','tile',18,'Y',2021,19800),(2,2,2,'Bo Jensen','Utah','metal',10,'N',2018,8400),(3,3,3,'Tess Yoder','Utah','flat',32,'Y',2023,36500);
INSERT INTO Yearly_Output VALUES (1,2022,12100,4300),(1,2023,11850,3900),(2,2023,5020,2750);
