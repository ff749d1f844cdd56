CREATE TABLE Resorts (Resort_Code TEXT PRIMARY KEY, Resort_Name TEXT, Canton TEXT, Base_Altitude INTEGER, Summit_Altitude INTEGER, Day_Pass_Price REAL, Hotel_Count INTEGER);
CREATE TABLE Lifts (Lift_No INTEGER PRIMARY KEY, Resort_Code TEXT REFERENCES Resorts(Resort_Code), Lift_Name TEXT, Lift_Type TEXT, Hourly_Capacity INTEGER, Length INTEGER, Year_Installed INTEGER, Manufacturer TEXT);
CREATE TABLE Pistes (Piste_No INTEGER PRIMARY KEY, Resort_Code TEXT REFERENCES Resorts(Resort_Code), Served_By INTEGER REFERENCES Lifts(Lift_No), Piste_Name TEXT, Grade TEXT, Length INTEGER, Vertical_Drop INTEGER, Floodlit TEXT);
CREATE TABLE Snow_Reports (Resort_Code TEXT REFERENCES Resorts(Resort_Code), Report_Date DATE, Snow_Depth INTEGER, Fresh_Snow INTEGER, Avalanche_Risk INTEGER);
INSERT INTO Resorts VALUES ('ALB','Albrun','Valais',1400,3020,72,31),('PIZ','Piz Neir','Grisons',1750,2840,65,18),('HOC','Hochmatt','Bern',980,2100,49,7);
INSERT INTO Lifts VALUES (1,'ALB','Eagle Express','gondola',2800,3100,2015,'Seilwerk'),(2,'PIZ','Sunny Chair','chairlift',1800,1450,1999,'Altalift'),(3,'HOC','Bunny Tow','drag',700,420,1984,'Seilwerk');
INSERT INTO Pistes VALUES (1,'ALB',1,'The Wall','black',2200,810,'N'),(2,'PIZ',2,'Chamois','red',3400,620,'N'),(3,'HOC',3,'Meadow','blue',600,70,'Y');
INSERT INTO Snow_Reports VALUES ('ALB','2024-01-15',180,25,3),('PIZ','2024-01-15',140,10,2),('HOC','2024-02-02',55,0,1);
