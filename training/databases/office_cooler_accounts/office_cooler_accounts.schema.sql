CREATE TABLE depots (`Depot ID` INTEGER PRIMARY KEY, Name TEXT, City TEXT, Manager TEXT, Vans INTEGER);
INSERT INTO depots VALUES (1,'Riverside','Dunmore','Alice Quaye',9),(2,'Hilltop','Carrick','Ben Sorley',4),(3,'Dockside','Eastport','Nadia Farouk',12);
CREATE TABLE reps (`Rep ID` INTEGER PRIMARY KEY, `First Name` TEXT, `Last Name` TEXT, `Hire Date` TEXT, `Commission Rate` REAL, `Depot ID` INTEGER REFERENCES depots(`Depot ID`));
INSERT INTO reps VALUES (1,'Colm','Devlin','2014-02-03',0.04,1),(2,'Sara','Whitlock','2019-08-19',0.03,3),(3,'Yusuf','Demir','2011-11-07',0.05,2);
CREATE TABLE clients (`Client ID` INTEGER PRIMARY KEY, Name TEXT, Trade TEXT, City TEXT, Headcount INTEGER, Tier TEXT, `Pay Terms` TEXT, `Credit Limit` REAL, `Date Opened` TEXT, Status TEXT, `Contact Email` TEXT,
  `Won By` INTEGER REFERENCES reps(`Rep ID`), `Managed By` INTEGER REFERENCES reps(`Rep ID`));
INSERT INTO clients VALUES (101,'Larkin & Moss','Legal','Dunmore',45,'G','N30',2000,'2016-03-21','live','office@larkinmoss.example',1,1),(102,'Pulse Fitness','Gym','Eastport',12,'S','PRE',500,'2020-01-06','suspended','hello@pulsefit.example',3,2),(103,'Carrick Joinery','Workshop','Carrick',80,'B','N60',3500,'2012-07-30','closed',NULL,3,3);
CREATE TABLE products (SKU TEXT PRIMARY KEY, Name TEXT, Type TEXT, Litres REAL, `List Price` REAL, `Unit Cost` REAL, Discontinued INTEGER);
INSERT INTO products VALUES ('W19','Spring 19L','bottle',19,8.5,2.9,0),('C02','Glacier Tower','cooler',NULL,240,131,0),('A07','Paper Cones','accessory',NULL,12,5.2,1);
CREATE TABLE deliveries (`Delivery No` INTEGER PRIMARY KEY, `Client ID` INTEGER REFERENCES clients(`Client ID`), SKU TEXT REFERENCES products(SKU), Date TEXT, Quantity INTEGER, Amount REAL, Status TEXT);
INSERT INTO deliveries VALUES (9001,101,'W19','2021-06-14',10,80,'signed'),(9002,102,'A07','2022-02-01',3,36,'left at door'),(9003,103,'W19','2020-09-28',24,180,'missed');
CREATE TABLE leases (`Lease No` INTEGER PRIMARY KEY, `Client ID` INTEGER REFERENCES clients(`Client ID`), SKU TEXT REFERENCES products(SKU), Date TEXT, Quantity INTEGER, Months INTEGER, Amount REAL, Status TEXT);
INSERT INTO leases VALUES (1,101,'C02','2016-04-01',2,36,18,'renewed'),(2,102,'C02','2020-01-15',1,12,11,'running'),(3,103,'C02','2012-08-06',4,24,34,'ended');
CREATE TABLE refunds (`Refund No` INTEGER PRIMARY KEY, `Client ID` INTEGER REFERENCES clients(`Client ID`), SKU TEXT REFERENCES products(SKU), Date TEXT, Quantity INTEGER, Amount REAL, Reason TEXT, Status TEXT);
INSERT INTO refunds VALUES (1,101,'W19','2021-06-16',2,16,'leaking','approved'),(2,102,'A07','2022-02-08',1,12,'wrong item','rejected'),(3,103,'W19','2020-10-02',5,37.5,'bad taste','pending');
CREATE TABLE `monthly statements` (`Client ID` INTEGER REFERENCES clients(`Client ID`), Period TEXT, Litres REAL, Billed REAL, Paid REAL, `Days Overdue` INTEGER);
INSERT INTO `monthly statements` VALUES (101,'202106',380,178,178,0),(102,'202202',152,115,40,47),(103,'202009',912,394,394,5);
CREATE TABLE `yearly reviews` (`Client ID` INTEGER REFERENCES clients(`Client ID`), Year INTEGER, Target REAL, Revenue REAL, Satisfaction INTEGER, Rank INTEGER);
INSERT INTO `yearly reviews` VALUES (101,2021,2000,2140,9,14),(102,2022,1500,980,5,210),(103,2020,4000,4410,7,3);
