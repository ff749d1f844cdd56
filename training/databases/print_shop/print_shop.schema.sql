CREATE TABLE press (id INTEGER PRIMARY KEY, name TEXT, technology TEXT, sheets_per_hour INTEGER, purchase_year INTEGER, purchase_price REAL);
CREATE TABLE paper (id INTEGER PRIMARY KEY, name TEXT, finish TEXT, weight INTEGER, colour TEXT, recycled TEXT, sheets_in_stock INTEGER);
CREATE TABLE client (id INTEGER PRIMARY KEY, name TEXT, contact_person TEXT, postcode TEXT, discount REAL);
CREATE TABLE print_order (id INTEGER PRIMARY KEY, ordered_by INTEGER REFERENCES client(id), printed_on INTEGER REFERENCES press(id), paper_used INTEGER REFERENCES paper(id), product TEXT, number_of_copies INTEGER, number_of_pages INTEGER, due_date DATE, price REAL);
INSERT INTO press VALUES (1,'Big Bertha','offset',12000,2008,310000),(2,'Sprinter','digital',4200,2021,86000),(3,'Old Faithful','letterpress',900,1967,4000);
INSERT INTO paper VALUES (1,'Silk Star','gloss',150,'white','N',24000),(2,'Eco Kraft','matte',300,'brown','Y',3100),(3,'Vellum Fine','matte',120,'ivory','N',800);
INSERT INTO client VALUES (1,'Fern Cafe','Lola Reyes','BS4 2QT',5),(2,'Town Theatre','Abe Finch','BS1 6AA',15),(3,'Hart Dental','Sue Hart','BA2 9LP',0);
INSERT INTO print_order VALUES (1,1,2,2,'menu',200,4,'2024-03-08',165),(2,2,1,1,'poster',1500,1,'2024-03-22',720),(3,2,1,1,'brochure',5000,16,'2024-04-30',2380);
