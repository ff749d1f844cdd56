CREATE TABLE dim_beer (beer_id INTEGER, beer_name TEXT, style TEXT,
  abv REAL,
  ibu INTEGER,
  is_seasonal BOOLEAN, launched_on DATE);
INSERT INTO dim_beer VALUES (1,'Copper Heron','pale ale',5.2,38,0,'2019-04-12'),(2,'Night Ferry','stout',7.8,52,1,'2021-11-01'),(3,'Low Meadow','lager',4.4,NULL,0,'2022-05-20');
CREATE TABLE dim_outlet (outlet_id INTEGER, outlet_name TEXT, outlet_type TEXT, city TEXT, rep_id INTEGER, credit_limit REAL, is_active BOOLEAN, created_at TIMESTAMP);
INSERT INTO dim_outlet VALUES (1,'The Bent Nail','pub','Leeds',1,5000,1,'2022-01-14 09:20:00'),(2,'Saffron Table','restaurant','York',2,2500,1,'2023-03-02 14:05:00'),(3,'Hop Cellar','bottle shop','Hull',NULL,NULL,0,'2023-08-19 11:45:00');
CREATE TABLE dim_sales_rep (rep_id INTEGER, full_name TEXT, territory TEXT, hired_on DATE);
INSERT INTO dim_sales_rep VALUES (1,'Mara Quill','North','2020-02-03'),(2,'Tom Adeyemi','East','2021-07-19'),(3,'Ines Roark','West','2023-01-09');
CREATE TABLE dim_tank (tank_id INTEGER, tank_code TEXT, site TEXT, capacity_litres INTEGER);
INSERT INTO dim_tank VALUES (1,'FV1','Canal Street',4000),(2,'FV2','Canal Street',8000),(3,'FV7','Old Mill',2000);
CREATE TABLE fct_batches (batch_id INTEGER, beer_id INTEGER, tank_id INTEGER, brewer_name TEXT, brewed_at TIMESTAMP, packaged_at TIMESTAMP, volume_litres REAL, loss_litres REAL, ingredient_cost REAL, status TEXT);
INSERT INTO fct_batches VALUES (1,1,1,'Owen Pike','2024-01-08 06:30:00','2024-01-29 10:00:00',3800,140,1620,'packaged'),(2,2,2,'Lena Voss','2024-02-12 07:00:00',NULL,7400,7400,4900,'dumped'),(3,3,3,'Owen Pike','2024-06-03 06:45:00',NULL,1900,0,710,'fermenting');
CREATE TABLE fct_sales (sale_id INTEGER, outlet_id INTEGER, beer_id INTEGER, sold_at TIMESTAMP, package_format TEXT, quantity INTEGER, net_amount REAL, duty_amount REAL, is_paid BOOLEAN);
INSERT INTO fct_sales VALUES (1,1,1,'2024-02-02 10:11:00','keg',6,690,142,1),(2,2,3,'2024-03-15 15:40:00','can',240,384,66,0),(3,1,2,'2023-12-05 09:02:00','cask',2,230,71,1);
