CREATE TABLE painter (id INTEGER PRIMARY KEY, alias TEXT, real_name TEXT, home_country TEXT, style TEXT, followers INTEGER);
CREATE TABLE quarter (id INTEGER PRIMARY KEY, name TEXT, residents INTEGER, arts_budget REAL);
CREATE TABLE mural (id INTEGER PRIMARY KEY, title TEXT, painter_ref INTEGER REFERENCES painter(id), quarter_ref INTEGER REFERENCES quarter(id), street TEXT, width REAL, height REAL, medium TEXT, year_completed INTEGER, authorised TEXT);
CREATE TABLE repair (id INTEGER PRIMARY KEY, mural_ref INTEGER REFERENCES mural(id), repair_date DATE, damage TEXT, cost REAL, contractor TEXT);
INSERT INTO painter VALUES (1,'Moth','Ines Duarte','Brazil','surreal',84000),(2,'K9X','Timo Falk','Germany','stencil',12500),(3,'Lumen','Ada Osei','Canada','geometric',40300);
INSERT INTO quarter VALUES (1,'Old Docks',18200,55000),(2,'Tannery',9400,12000),(3,'Hilltop',26100,30000);
INSERT INTO mural VALUES (1,'Sleeping Whale',1,1,'Rope Street',32,11,'spray',2016,'yes'),(2,'Girl with Kite',2,2,'Mill Lane',3,2.5,'acrylic',2020,'no'),(3,'Sun Grid',3,1,'Quay Road',14,18,'mosaic',2022,'yes');
INSERT INTO repair VALUES (1,1,'2019-05-20','fading',2400,'BrightWall'),(2,2,'2021-10-02','vandalism',350,'Fixit Crew'),(3,1,'2023-03-14','damp',5100,'BrightWall');
