CREATE TABLE Squad (Squad_Id INTEGER PRIMARY KEY, Squad_Name TEXT, Abbreviation TEXT, Director TEXT, Bike_Brand TEXT, Budget REAL, Website TEXT);
INSERT INTO Squad VALUES (1,'Volta Energia','VOL','Paolo Neri','Stelvio',18.5,'voltaenergia.cc'),(2,'Polder Dairy','POL','Wim Claes','Kassei',11,'polderdairy.cc'),(3,'Atlas Telecom','ATL','Anne Roche','Stelvio',24.2,NULL);
CREATE TABLE Specialty (Specialty_Id INTEGER PRIMARY KEY, Specialty_Desc TEXT);
INSERT INTO Specialty VALUES (1,'Climber'),(2,'Sprinter'),(3,'Domestique');
CREATE TABLE Rider (Rider_Id INTEGER PRIMARY KEY, Rider_Name TEXT, DOB DATE, Weight REAL, Specialty INTEGER REFERENCES Specialty(Specialty_Id), Squad_Id INTEGER REFERENCES Squad(Squad_Id), Salary INTEGER, Turned_Pro INTEGER);
INSERT INTO Rider VALUES (1,'Luca Ferrante','1994-06-02',59,1,1,900000,2015),(2,'Joris Baeten','1990-01-23',78,2,2,650000,2011),(3,'Theo Marchal','1999-10-11',68,3,3,85000,2020);
CREATE TABLE Town (Town_Id INTEGER PRIMARY KEY, Town_Name TEXT, Region TEXT, Population INTEGER, Altitude INTEGER);
INSERT INTO Town VALUES (1,'Valdoro','Highlands',4200,1480),(2,'Port Sable','Coast',96000,4),(3,'Montclair','Midlands',31000,310);
CREATE TABLE Stage (Stage_Id INTEGER PRIMARY KEY, Edition INTEGER, Stage_No INTEGER, Stage_Date DATE, Start_Town INTEGER REFERENCES Town(Town_Id), Finish_Town INTEGER REFERENCES Town(Town_Id), Length REAL, Type TEXT, Winner INTEGER REFERENCES Rider(Rider_Id), Most_Combative INTEGER REFERENCES Rider(Rider_Id));
INSERT INTO Stage VALUES (1,2020,1,'2020-08-15',3,2,188.5,'flat',2,3),(2,2021,9,'2021-08-22',3,1,164,'mountain',1,1),(3,2021,14,'2021-08-28',2,2,31.2,'ITT',3,NULL);
CREATE TABLE Climb (Climb_Id INTEGER PRIMARY KEY, Stage_Id INTEGER REFERENCES Stage(Stage_Id), Name TEXT, Category TEXT, Length REAL, Gradient REAL, Altitude INTEGER, First_Over INTEGER REFERENCES Rider(Rider_Id));
INSERT INTO Climb VALUES (1,2,'Col du Corbeau','HC',17.4,7.9,2210,1),(2,2,'Passo Lungo','1',11,6.2,1650,3),(3,1,'Mill Hill','4',1.3,5,220,3);
CREATE TABLE Stage_Result (Stage_Id INTEGER REFERENCES Stage(Stage_Id), Rider_Id INTEGER REFERENCES Rider(Rider_Id), Rank INTEGER, Seconds INTEGER, Bonus INTEGER, Points INTEGER, Avg_Power INTEGER, Status TEXT);
INSERT INTO Stage_Result VALUES (1,2,1,15480,10,50,245,'OK'),(2,1,1,17205,10,20,288,'OK'),(2,2,NULL,NULL,0,0,270,'OTL');
CREATE TABLE Fine (Fine_Id INTEGER PRIMARY KEY, Stage_Id INTEGER REFERENCES Stage(Stage_Id), Rider_Id INTEGER REFERENCES Rider(Rider_Id), Offence TEXT, Amount INTEGER, Seconds INTEGER
);
INSERT INTO Fine VALUES (1,1,2,'irregular sprint',500,0),(2,2,3,'littering',200,0),(3,2,2,'drafting',100,20);
