CREATE TABLE Ruler (Ruler_ID INTEGER PRIMARY KEY, Name TEXT, Dynasty TEXT, Reign_Start INTEGER, Reign_End INTEGER);
CREATE TABLE Mint (Mint_ID INTEGER PRIMARY KEY, Name TEXT, Province TEXT, Workshop_Count INTEGER);
CREATE TABLE Hoard (Hoard_ID INTEGER PRIMARY KEY, Name TEXT, Parish TEXT, Year_Found INTEGER, Finder TEXT, Container TEXT, Reward REAL);
CREATE TABLE Coin (Coin_ID INTEGER PRIMARY KEY, Hoard_ID INTEGER REFERENCES Hoard(Hoard_ID), Issued_By INTEGER REFERENCES Ruler(Ruler_ID), Struck_At INTEGER REFERENCES Mint(Mint_ID), Denomination TEXT, Metal TEXT, Diameter REAL, Weight REAL, Inscription TEXT, Is_Forgery TEXT);
INSERT INTO Ruler VALUES (1,'Trajan','Antonine',98,117),(2,'Caracalla','Severan',198,217),(3,'Domitian','Flavian',81,96);
INSERT INTO Mint VALUES (1,'Lugdunum','Gaul',3),(2,'Antioch','Syria',8),(3,'Siscia','Pannonia',5);
INSERT INTO Hoard VALUES (1,'Millfield Hoard','Ashby',1987,'Ron Platt','clay pot',42000),(2,'Beacon Hoard','Thorpe',2009,'Sue Marsh','leather bag',310000),(3,'Ford Hoard','Ashby',1931,'Ron Platt','lead box',900);
INSERT INTO Coin VALUES (1,1,1,1,'denarius','silver',19,3.3,'PAX AVG','F'),(2,2,2,2,'aureus','gold',20,6.5,'VICTORIA','F'),(3,3,3,3,'sestertius','bronze',33,25.1,'FORTVNA','T');
