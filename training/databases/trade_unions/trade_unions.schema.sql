CREATE TABLE trade_union (union_id INTEGER PRIMARY KEY, union_name TEXT, abbreviation TEXT, founded_year INTEGER, num_members INTEGER, monthly_dues REAL, general_secretary TEXT);
CREATE TABLE employer (employer_id INTEGER PRIMARY KEY, employer_name TEXT, industry TEXT, region TEXT, revenue REAL, ownership TEXT);
CREATE TABLE agreement (agreement_id INTEGER PRIMARY KEY, union_id INTEGER REFERENCES trade_union(union_id), employer_id INTEGER REFERENCES employer(employer_id), year INTEGER, pay_rise_percent REAL, holiday_days INTEGER);
CREATE TABLE strike (strike_id INTEGER PRIMARY KEY, union_id INTEGER REFERENCES trade_union(union_id), employer_id INTEGER REFERENCES employer(employer_id), year INTEGER, days INTEGER, participants INTEGER, issue TEXT, result TEXT);
INSERT INTO trade_union VALUES (1,'United Dockworkers','UDW',1911,42000,18.5,'Moira Flint'),(2,'Guild of Bakers','GOB',1954,7600,9,'Paolo Renzi'),(3,'Rail Staff Alliance','RSA',1988,68000,22,'Ken Adeyemi');
INSERT INTO employer VALUES (1,'Westport Terminals','Shipping','West',410,'Private'),(2,'Metro Rail','Transport','Central',1250,'Public'),(3,'Golden Loaf','Food','North',96,'Private');
INSERT INTO agreement VALUES (1,1,1,2021,3.2,27),(2,3,2,2023,5.5,30),(3,2,3,2022,2,24);
INSERT INTO strike VALUES (1,3,2,2022,9,15400,'wages','Won'),(2,1,1,2019,21,2800,'pensions','Lost'),(3,3,2,2023,2,9100,'safety','Compromise');
