CREATE TABLE volcano (`Volcano ID` INTEGER PRIMARY KEY, `Name` TEXT, `Island` TEXT, `Type` TEXT, `Elevation` INTEGER, `Status` TEXT, `Number of Craters` INTEGER);
CREATE TABLE eruption (`Eruption ID` INTEGER PRIMARY KEY, `Volcano ID` INTEGER REFERENCES volcano(`Volcano ID`), `Year` INTEGER, `Explosivity` INTEGER, `Duration` INTEGER, `Plume Height` REAL, `Deaths` INTEGER);
CREATE TABLE village (`Village ID` INTEGER PRIMARY KEY, `Name` TEXT, `Population` INTEGER, `Elevation` INTEGER, `Nearest Volcano` INTEGER REFERENCES volcano(`Volcano ID`), `Distance` REAL);
INSERT INTO volcano VALUES (1,'Mount Karua','Java','stratovolcano',2890,'active',3),(2,'Eldfjall','Iceland','shield',1120,'dormant',1),(3,'Monte Cenere','Sicily','caldera',940,'extinct',2);
INSERT INTO eruption VALUES (1,1,1963,4,120,19.5,410),(2,2,1875,2,35,4,0),(3,1,2010,3,18,11,27);
INSERT INTO village VALUES (1,'Sumber',5400,820,1,7.5),(2,'Hraunvik',310,15,2,22),(3,'San Vito',2100,260,3,4.2);
