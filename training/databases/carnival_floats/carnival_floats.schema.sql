CREATE TABLE troupe (`troupe id` INTEGER PRIMARY KEY, `troupe name` TEXT, `borough` TEXT, `year formed` INTEGER, `num of drummers` INTEGER, `captain` TEXT);
CREATE TABLE parade (`parade id` INTEGER PRIMARY KEY, `parade name` TEXT, `year` INTEGER, `avenue` TEXT, `spectators` INTEGER, `at night` TEXT);
CREATE TABLE float (`float id` INTEGER PRIMARY KEY, `troupe id` INTEGER REFERENCES troupe(`troupe id`), `parade id` INTEGER REFERENCES parade(`parade id`), `float name` TEXT, `theme` TEXT, `height` REAL, `building cost` INTEGER, `riders` INTEGER);
CREATE TABLE prize (`prize id` INTEGER PRIMARY KEY, `float id` INTEGER REFERENCES float(`float id`), `category` TEXT, `amount` INTEGER);
INSERT INTO troupe VALUES (1,'Golden Parrots','Harbourside',1954,80,'Rita Sousa'),(2,'Night Jesters','Old Town',1988,25,'Abel Cruz'),(3,'Sea Queens','Harbourside',2005,42,'Lola Pires');
INSERT INTO parade VALUES (1,'Grand Sunday',2022,'Palm Avenue',120000,'no'),(2,'Torchlight',2023,'River Drive',64000,'yes'),(3,'Little Carnival',2023,'Palm Avenue',18000,'no');
INSERT INTO float VALUES (1,1,1,'Fire Dragon','mythology',9.5,42000,30),(2,2,2,'Ship of Fools','satire',6,15000,12),(3,3,2,'Coral Throne','ocean',7.2,26000,18);
INSERT INTO prize VALUES (1,1,'best design',5000),(2,2,'funniest',1500),(3,1,'best costumes',3000);
