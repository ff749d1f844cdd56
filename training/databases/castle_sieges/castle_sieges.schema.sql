CREATE TABLE castle (id INTEGER PRIMARY KEY, name TEXT, region TEXT, founded INTEGER, wall_thickness REAL, tower_count INTEGER, has_moat TEXT, condition TEXT);
CREATE TABLE commander (id INTEGER PRIMARY KEY, name TEXT, title TEXT, allegiance TEXT, year_of_birth INTEGER);
CREATE TABLE siege (id INTEGER PRIMARY KEY, castle INTEGER REFERENCES castle(id), attacker INTEGER REFERENCES commander(id), defender INTEGER REFERENCES commander(id), year INTEGER, duration_days INTEGER, casualties INTEGER, outcome TEXT);
CREATE TABLE weapon_use (siege INTEGER REFERENCES siege(id), weapon TEXT, quantity INTEGER);
INSERT INTO castle VALUES (1,'Ravenmoor','Northumbria',1120,3.4,6,'Y','ruin'),(2,'Montclair','Gascony',1204,4.1,9,'N','restored'),(3,'Falkenau','Swabia',1066,2.6,4,'Y','intact');
INSERT INTO commander VALUES (1,'Hugh de Vaux','Earl','England',1270),(2,'Guy Morlaix','Duke','France',1281),(3,'Ewan Comyn','Baron','Scotland',1266);
INSERT INTO siege VALUES (1,1,3,1,1312,48,310,'captured'),(2,2,1,2,1324,120,900,'repelled'),(3,3,2,3,1318,15,40,'truce');
INSERT INTO weapon_use VALUES (1,'trebuchet',2),(2,'battering ram',1),(2,'catapult',5);
