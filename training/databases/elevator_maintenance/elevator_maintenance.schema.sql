CREATE TABLE building (building_id INTEGER PRIMARY KEY, name TEXT, city TEXT, num_of_floors INTEGER, year_built INTEGER, usage_type TEXT);
CREATE TABLE elevator (elevator_id INTEGER PRIMARY KEY, serial_number TEXT, building_id INTEGER REFERENCES building(building_id), brand TEXT, max_load INTEGER, speed REAL, install_year INTEGER, in_service TEXT);
CREATE TABLE mechanic (mechanic_id INTEGER PRIMARY KEY, name TEXT, age INTEGER, gender TEXT, city TEXT, salary REAL, supervisor_id INTEGER REFERENCES mechanic(mechanic_id));
CREATE TABLE repair (repair_id INTEGER PRIMARY KEY, elevator_id INTEGER REFERENCES elevator(elevator_id), mechanic_id INTEGER REFERENCES mechanic(mechanic_id), repair_date DATE, fault TEXT, hours REAL, cost REAL);
INSERT INTO building VALUES (1,'Harlow Tower','Leeds',22,1988,'Office'),(2,'Quay House','Bristol',9,2004,'Hotel'),(3,'St Brannock Wing','Derby',6,1971,'Hospital');
INSERT INTO elevator VALUES (1,'LX-2041',1,'Vertico',1000,2.5,2009,'Y'),(2,'LX-7730',1,'Ascendo',630,1.6,1998,'N'),(3,'HB-1182',3,'Liftwell',2000,1.0,2017,'Y');
INSERT INTO mechanic VALUES (1,'Dora Quill',52,'F','Leeds',48000,NULL),(2,'Sam Okoro',31,'M','Derby',36500,1),(3,'Ivan Petrie',26,'M','Leeds',31000,1);
INSERT INTO repair VALUES (1,1,2,'2023-02-11','door jam',1.5,180),(2,2,1,'2023-05-30','worn cable',9,2400),(3,2,3,'2024-01-08','brake',4,760);
