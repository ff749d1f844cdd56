CREATE TABLE farm (farm_id INTEGER PRIMARY KEY, name TEXT, county TEXT, offshore INTEGER, operator TEXT, opened TEXT, url TEXT);
CREATE TABLE model (model_id INTEGER PRIMARY KEY, name TEXT, maker TEXT, rated_kw INTEGER, rotor_diameter REAL, drive TEXT);
CREATE TABLE turbine (turbine_id INTEGER PRIMARY KEY, tag TEXT, farm_id INTEGER REFERENCES farm(farm_id), model_id INTEGER REFERENCES model(model_id),
  hub_height REAL, commissioned TEXT, status TEXT, latitude REAL, longitude REAL, foundation TEXT, warranty_end TEXT);
CREATE TABLE technician (technician_id INTEGER PRIMARY KEY, first_name TEXT, last_name TEXT, gender TEXT, birth_date TEXT, grade TEXT, hourly_rate REAL,
  rope_access TEXT, mentor_id INTEGER REFERENCES technician(technician_id));
CREATE TABLE component (component_id INTEGER PRIMARY KEY, name TEXT, weight REAL, price REAL);
CREATE TABLE inspection (inspection_id INTEGER PRIMARY KEY, turbine_id INTEGER REFERENCES turbine(turbine_id), technician_id INTEGER REFERENCES technician(technician_id),
  date TEXT, hours REAL, method TEXT, score INTEGER, status TEXT);
CREATE TABLE repair (repair_id INTEGER PRIMARY KEY, turbine_id INTEGER REFERENCES turbine(turbine_id), technician_id INTEGER REFERENCES technician(technician_id),
  component_id INTEGER REFERENCES component(component_id), date TEXT, hours REAL, cost REAL, status TEXT);
CREATE TABLE cleaning (cleaning_id INTEGER PRIMARY KEY, turbine_id INTEGER REFERENCES turbine(turbine_id), technician_id INTEGER REFERENCES technician(technician_id),
  date TEXT, hours REAL, cost REAL, water_litres INTEGER);
CREATE TABLE monthly_output (turbine_id INTEGER REFERENCES turbine(turbine_id), month TEXT, mwh REAL, wind_speed REAL, downtime_hours REAL, PRIMARY KEY (turbine_id, month));
INSERT INTO farm VALUES (1,'Gannet Bank','Norfolk',1,'Seabright Power','2014-09-12','https://gannetbank.example.com'),(2,'Crow Moor','Durham',0,'Upland Renewables','2009-05-01',NULL),(3,'Whinny Rigg','Cumbria',0,'Seabright Power','2018-03-20','https://whinnyrigg.example.com');
INSERT INTO model VALUES (1,'Aeolus 120','Norvind',3600,120,'geared'),(2,'Kestrel K82','Halden Rotor',2000,82,'direct'),(3,'Borea 150','Norvind',6000,150,'direct');
INSERT INTO turbine VALUES (1,'GB-07',1,1,90,'2014-08-02','running',53.12,1.41,'monopile','2024-08-02'),(2,'CM-03',2,2,68,'2009-04-11','stopped',54.71,-1.93,'gravity','2014-04-11'),(3,'WR-11',3,3,112,'2018-02-27','retired',54.55,-3.02,'rock anchor',NULL);
INSERT INTO technician VALUES (1,'Ingrid','Solheim','F','1981-06-14','Lead',44.5,'Y',NULL),(2,'Callum','Reddy','M','1994-01-30','Senior',35,'N',1),(3,'Tomasz','Wilk','M','2000-11-08','Apprentice',18.2,'Y',2);
INSERT INTO component VALUES (1,'Gearbox',21000,240000),(2,'Yaw motor',160,5200),(3,'Pitch bearing',1450,31000);
INSERT INTO inspection VALUES (1,1,1,'2021-05-04',3.5,'drone',88,'passed'),(2,2,2,'2022-10-19',6,'climb',41,'failed'),(3,3,1,'2020-02-11',2,'ground',73,'passed');
INSERT INTO repair VALUES (1,2,2,1,'2022-11-02',46,268000,'done'),(2,1,1,2,'2021-07-15',5,6100,'done'),(3,3,3,3,'2023-01-09',19,35500,'waiting');
INSERT INTO cleaning VALUES (1,1,3,'2022-06-21',7,1400,900),(2,2,3,'2023-04-03',5.5,980,650),(3,3,2,'2019-08-30',9,2100,1300);
INSERT INTO monthly_output VALUES (1,'2022-01',1380.4,10.8,6),(2,'2022-11',95.2,7.1,410),(3,'2020-02',2410,11.9,0);
