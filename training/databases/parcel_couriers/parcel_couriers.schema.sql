CREATE TABLE hub (hub_id INTEGER PRIMARY KEY, hub_name TEXT, city TEXT, manager TEXT, num_of_docks INTEGER);
CREATE TABLE courier (courier_id INTEGER PRIMARY KEY, name TEXT, transport_mode TEXT, age INTEGER, pay_per_drop REAL, hub_id INTEGER REFERENCES hub(hub_id));
CREATE TABLE person (person_id INTEGER PRIMARY KEY, name TEXT, city TEXT, zip_code TEXT, is_business TEXT);
CREATE TABLE parcel (tracking_no TEXT PRIMARY KEY, sender INTEGER REFERENCES person(person_id), recipient INTEGER REFERENCES person(person_id), courier_id INTEGER REFERENCES courier(courier_id), contents TEXT, weight REAL, postage REAL, service TEXT, posted_on DATE, number_of_attempts INTEGER, status TEXT);
INSERT INTO hub VALUES (1,'Eastgate','Austin','Lori Webb',14),(2,'Airpark','Dallas','Gil Navarro',32),(3,'Bayou','Houston','Tam Nguyen',20);
INSERT INTO courier VALUES (1,'Ash Miller','bicycle',22,1.9,1),(2,'Bruno Lopes','van',46,1.4,2),(3,'Cat Ellis','scooter',31,1.7,1);
INSERT INTO person VALUES (1,'Page Turner Books','Dallas','75201','Y'),(2,'Ivy Chen','Austin','78702','N'),(3,'Walt Greer','Waco','76701','N');
INSERT INTO parcel VALUES ('PK10045',1,2,1,'books',2.3,8.5,'standard','2024-10-01',1,'delivered'),('PK10046',2,3,2,'glassware',5.8,19,'express','2024-10-02',3,'returned'),('EX20881',3,2,3,'clothes',0.9,12.4,'overnight','2024-10-05',0,'lost');
