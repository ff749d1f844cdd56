CREATE TABLE gardener (gardenerId INTEGER PRIMARY KEY, name TEXT, hireDate DATE, hourlyPay REAL, fullTime TEXT, phone TEXT);
CREATE TABLE glasshouse (glasshouseId INTEGER PRIMARY KEY, name TEXT, climate TEXT, area REAL, temperature REAL, humidity INTEGER, headGardener INTEGER REFERENCES gardener(gardenerId));
CREATE TABLE plant (plantId INTEGER PRIMARY KEY, name TEXT, genus TEXT, origin TEXT, flowerColor TEXT, matureHeight REAL, endangered TEXT);
CREATE TABLE planting (plantId INTEGER REFERENCES plant(plantId), glasshouseId INTEGER REFERENCES glasshouse(glasshouseId), plantedBy INTEGER REFERENCES gardener(gardenerId), yearPlanted INTEGER, specimenCount INTEGER);
INSERT INTO gardener VALUES (1,'Rosa Linde','2009-03-02',19.5,'Y','555-0142'),(2,'Kofi Mensah','2017-09-18',16,'N','555-0177'),(3,'Yuki Mori','2021-04-06',15.25,'Y','555-0109');
INSERT INTO glasshouse VALUES (1,'Palm Dome','tropical',1800,27,85,1),(2,'Cactus Hall','arid',640,31,20,2),(3,'Fern Court','temperate',410,17,70,1);
INSERT INTO plant VALUES (1,'Jade Vine','Strongylodon','Philippines','green',18,'Y'),(2,'Golden Barrel','Echinocactus','Mexico','yellow',1,'Y'),(3,'Moth Orchid','Phalaenopsis','Indonesia','white',0.6,'N');
INSERT INTO planting VALUES (1,1,1,2012,3),(2,2,2,2019,25),(3,1,3,2022,60);
