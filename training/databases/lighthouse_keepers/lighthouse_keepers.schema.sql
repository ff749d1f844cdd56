CREATE TABLE coast (Coast_ID INTEGER PRIMARY KEY, Name TEXT, Sea TEXT, Length_km REAL);
CREATE TABLE lighthouse (Lighthouse_ID INTEGER PRIMARY KEY, Name TEXT, Coast_ID INTEGER REFERENCES coast(Coast_ID), Height REAL, Year_Built INTEGER, Material TEXT, Light_Range INTEGER, Num_of_Steps INTEGER, Automated TEXT);
CREATE TABLE keeper (Keeper_ID INTEGER PRIMARY KEY, Name TEXT, Gender TEXT, Birth_Year INTEGER, Hometown TEXT);
CREATE TABLE posting (Keeper_ID INTEGER REFERENCES keeper(Keeper_ID), Lighthouse_ID INTEGER REFERENCES lighthouse(Lighthouse_ID), Start_Year INTEGER, Rank TEXT, Salary REAL);
INSERT INTO coast VALUES (1,'Amber Shore','Baltic',210),(2,'Iron Coast','North Sea',340),(3,'Gull Strand','Irish Sea',95);
INSERT INTO lighthouse VALUES (1,'Skerry Point',2,41.5,1844,'Granite',22,190,'Y'),(2,'Old Tusk',1,28,1791,'Brick',14,112,'N'),(3,'Marram Head',3,33,1902,'Iron',18,140,'Y');
INSERT INTO keeper VALUES (1,'Angus Reid','M',1861,'Wick'),(2,'Ida Holm','F',1880,'Visby'),(3,'Owen Parry','M',1902,'Conwy');
INSERT INTO posting VALUES (1,1,1888,'Principal',92),(2,2,1905,'Assistant',60),(3,1,1926,'Relief',71);
