CREATE TABLE dim_district (dist_id INTEGER,
  dist_nm TEXT,
  supply_src TEXT,
  population INTEGER, mains_km REAL);
INSERT INTO dim_district VALUES (1,'Highfield','reservoir',42000,188),(2,'Marsh End','borehole',9100,74),(3,'Kings Reach','river',67000,240);
CREATE TABLE dim_tariff (tariff_id INTEGER,
  tariff_nm TEXT,
  unit_rate REAL, standing_charge REAL, is_social BOOLEAN);
INSERT INTO dim_tariff VALUES (1,'Standard Home',1.92,38,0),(2,'Helping Hand',0.96,0,1),(3,'Bulk Trade',1.41,420,0);
CREATE TABLE dim_connection (conn_id INTEGER,
  holder_nm TEXT,
  postcode TEXT,
  cust_class TEXT,
  dist_id INTEGER,
  tariff_id INTEGER, has_smart_meter BOOLEAN, is_vulnerable BOOLEAN, connected_at TIMESTAMP);
INSERT INTO dim_connection VALUES (1,'Edith Crane','HF2 4LP','household',1,2,0,1,'2004-06-01 00:00:00'),(2,'Fenland Dairy','ME9 1AA','farm',2,3,1,0,'2017-03-20 00:00:00'),(3,'Raj Pillai',NULL,'household',3,1,1,0,'2023-11-08 00:00:00');
CREATE TABLE fct_reading (reading_id INTEGER,
  conn_id INTEGER,
  read_at TIMESTAMP,
  usage_m3 REAL,
  is_estimated BOOLEAN);
INSERT INTO fct_reading VALUES (1,1,'2024-03-28 10:00:00',21,1),(2,2,'2024-03-31 00:00:00',1840,0),(3,3,'2023-12-31 00:00:00',14.5,0);
CREATE TABLE fct_bill (bill_id INTEGER,
  conn_id INTEGER,
  bill_dt DATE,
  billed_amt REAL,
  paid_amt REAL,
  pay_method TEXT, bill_status TEXT);
INSERT INTO fct_bill VALUES (1,1,'2024-04-02',20.16,20.16,'cheque','settled'),(2,2,'2024-04-02',3014,1000,'transfer','arrears'),(3,3,'2024-01-03',65.8,0,NULL,'issued');
CREATE TABLE fct_leak (leak_id INTEGER,
  dist_id INTEGER,
  contractor_id INTEGER, pipe_material TEXT, severity TEXT,
  lost_m3 REAL,
  repair_cost REAL, homes_affected INTEGER, reported_at TIMESTAMP, fixed_at TIMESTAMP);
INSERT INTO fct_leak VALUES (1,1,1,'iron','major',5200,18400,640,'2024-01-17 03:10:00','2024-01-18 20:00:00'),(2,3,2,'plastic','minor',60,900,0,'2023-07-05 12:00:00','2023-07-19 09:00:00'),(3,2,NULL,'iron','moderate',410,NULL,22,'2024-05-09 07:40:00',NULL);
CREATE TABLE dim_contractor (contractor_id INTEGER,
  contractor_nm TEXT,
  callout_fee REAL, is_24h BOOLEAN);
INSERT INTO dim_contractor VALUES (1,'Digwell Civils',450,1),(2,'Pipewise',220,0),(3,'Mole Utilities',310,1);
