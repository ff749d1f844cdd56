CREATE TABLE town (town_id INTEGER PRIMARY KEY, name TEXT, province TEXT, altitude INTEGER, population INTEGER);
INSERT INTO town VALUES (1,'Bad Orlau','Westmark',640,8200),(2,'Fontecalda','Valdoro',215,15400),(3,'Saltwell','Eastfen',12,61000);
CREATE TABLE tier (tier_id INTEGER PRIMARY KEY, name TEXT, discount REAL);
INSERT INTO tier VALUES (1,'Copper',0.0),(2,'Pearl',0.05),(3,'Jade',0.12);
CREATE TABLE hotel (hotel_id INTEGER PRIMARY KEY, name TEXT, town_id INTEGER REFERENCES town(town_id), stars INTEGER, rooms INTEGER, opened INTEGER,
  spring_temp REAL,
  adults_only INTEGER, manager TEXT, phone TEXT, url TEXT);
INSERT INTO hotel VALUES (1,'Kurhaus Linde',1,4,88,1908,38.5,0,'Petra Wendt','555-0181','www.kurhauslinde.example'),(2,'Villa Vapore',2,5,42,1974,52.0,1,'Dario Conti','555-0144','www.villavapore.example'),(3,'The Brine House',3,3,120,2006,31.2,0,'Ann Teller','555-0109',NULL);
CREATE TABLE guest (guest_id INTEGER PRIMARY KEY, first_name TEXT, last_name TEXT, gender TEXT, birth_date DATE, home_town INTEGER REFERENCES town(town_id), tier_id INTEGER REFERENCES tier(tier_id), points INTEGER, email TEXT, phone TEXT, referred_by INTEGER REFERENCES guest(guest_id));
INSERT INTO guest VALUES (1,'Ilse','Maurer','F','1956-03-14',3,3,8400,'ilse.m@post.example','555-2210',NULL),(2,'Tomas','Reyl','M','1981-11-02',1,1,320,NULL,'555-7781',1),(3,'Nadia','Okoro','F','1990-07-23',2,2,2150,'nokoro@post.example','555-3094',1);
CREATE TABLE stay (stay_id INTEGER PRIMARY KEY, guest_id INTEGER REFERENCES guest(guest_id), hotel_id INTEGER REFERENCES hotel(hotel_id), date DATE, nights INTEGER, board TEXT, room_type TEXT, amount REAL, rating INTEGER);
INSERT INTO stay VALUES (1,1,1,'2022-04-09',7,'HB','Double',1260.0,9),(2,2,2,'2023-01-15',2,'BB','Suite',880.0,7),(3,3,1,'2023-08-30',4,'FB','Single',640.0,NULL);
CREATE TABLE cancellation (cancellation_id INTEGER PRIMARY KEY, guest_id INTEGER REFERENCES guest(guest_id), hotel_id INTEGER REFERENCES hotel(hotel_id), date DATE, nights INTEGER, reason TEXT, amount REAL, status TEXT);
INSERT INTO cancellation VALUES (1,2,1,'2022-12-01',3,'Illness',90.0,'Waived'),(2,3,3,'2023-02-18',5,'Weather',150.0,'Paid'),(3,1,2,'2023-06-06',10,'Work',400.0,'Due');
CREATE TABLE treatment (treatment_id INTEGER PRIMARY KEY, name TEXT, type TEXT, minutes INTEGER);
INSERT INTO treatment VALUES (1,'Peat Wrap','Mud',45),(2,'Hot Basalt','Massage',80),(3,'Salt Float','Bath',30);
CREATE TABLE spa_visit (visit_id INTEGER PRIMARY KEY, guest_id INTEGER REFERENCES guest(guest_id), hotel_id INTEGER REFERENCES hotel(hotel_id), treatment_id INTEGER REFERENCES treatment(treatment_id), date DATE, amount REAL, rating INTEGER);
INSERT INTO spa_visit VALUES (1,1,1,1,'2022-04-10',65.0,10),(2,3,2,2,'2023-03-04',130.0,8),(3,2,3,3,'2023-09-12',38.0,5);
CREATE TABLE complaint (complaint_id INTEGER PRIMARY KEY, guest_id INTEGER REFERENCES guest(guest_id), hotel_id INTEGER REFERENCES hotel(hotel_id), date DATE, type TEXT, amount REAL, status TEXT);
INSERT INTO complaint VALUES (1,2,2,'2023-01-17','Noise',50.0,'Closed'),(2,3,1,'2023-09-02','Cleanliness',0.0,'Open'),(3,1,3,'2021-05-20','Billing',120.0,'Escalated');
