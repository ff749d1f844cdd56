CREATE TABLE locksmith (locksmith_id INTEGER PRIMARY KEY, name TEXT, town TEXT, years_in_trade INTEGER, rating REAL, callout_fee REAL, works_nights TEXT);
CREATE TABLE lock_model (model_id INTEGER PRIMARY KEY, model_name TEXT, maker TEXT, material TEXT, number_of_pins INTEGER, security_grade TEXT, price REAL);
CREATE TABLE job (job_id INTEGER PRIMARY KEY, locksmith_id INTEGER REFERENCES locksmith(locksmith_id), model_id INTEGER REFERENCES lock_model(model_id), customer_name TEXT, town TEXT, reason TEXT, job_date DATE, total_charge REAL, keys_cut INTEGER);
INSERT INTO locksmith VALUES (1,'Alf Renner','Stroud',31,4.8,55,'N'),(2,'Kim Dao','Frome',6,4.4,70,'Y'),(3,'Petra Voss','Stroud',14,3.9,45,'Y');
INSERT INTO lock_model VALUES (1,'Bastion 5','Keywright','brass',5,'B',38),(2,'Fortis Pro','Ironhold','steel',7,'A',112),(3,'Cottage Latch','Keywright','zinc',3,'C',14.5);
INSERT INTO job VALUES (1,1,2,'Ida Marsh','Stroud','burglary','2024-01-09',240,3),(2,2,1,'Rob Tully','Wells','lost keys','2024-01-21',130,2),(3,2,3,'Ida Marsh','Stroud','lockout','2024-04-02',95,0);
