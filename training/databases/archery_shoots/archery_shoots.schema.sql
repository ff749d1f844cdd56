CREATE TABLE Archer (Archer_ID INTEGER PRIMARY KEY, Archer_Name TEXT, Age INTEGER, Sex TEXT, Handedness TEXT, Guild TEXT, Medal_Count INTEGER);
CREATE TABLE Bow (Bow_ID INTEGER PRIMARY KEY, Owner INTEGER REFERENCES Archer(Archer_ID), Brand TEXT, Bow_Type TEXT, Draw_Weight INTEGER, Price REAL);
CREATE TABLE Shoot (Shoot_ID INTEGER PRIMARY KEY, Shoot_Name TEXT, Ground TEXT, Month TEXT, Target_Distance INTEGER, Indoor TEXT);
CREATE TABLE Entry (Archer_ID INTEGER REFERENCES Archer(Archer_ID), Shoot_ID INTEGER REFERENCES Shoot(Shoot_ID), Points INTEGER, Bullseyes INTEGER, Misses INTEGER);
INSERT INTO Archer VALUES (1,'Wren Hollis',27,'F','left','Greenwood',6),(2,'Tariq Aziz',45,'M','right','Castle Bowmen',11),(3,'Pia Lund',16,'F','right','Greenwood',0);
INSERT INTO Bow VALUES (1,1,'Yewcraft','longbow',42,380),(2,2,'Vector','compound',58,1250),(3,3,'Kestrel','recurve',26,240);
INSERT INTO Shoot VALUES (1,'Silver Arrow','Abbey Field','June',70,'No'),(2,'Frostbite','Drill Hall','January',18,'Yes'),(3,'Harvest Clout','Abbey Field','September',165,'No');
INSERT INTO Entry VALUES (1,1,612,14,1),(2,2,588,41,0),(3,1,455,3,7);
