CREATE TABLE poet (poet_key INTEGER PRIMARY KEY, name TEXT, gender TEXT, birth_city TEXT, year_born INTEGER, movement TEXT, influenced_by INTEGER REFERENCES poet(poet_key));
CREATE TABLE poem (poem_key INTEGER PRIMARY KEY, title TEXT, written_by INTEGER REFERENCES poet(poet_key), form TEXT, topic TEXT, line_count INTEGER, year INTEGER, first_line TEXT);
CREATE TABLE anthology (anthology_key INTEGER PRIMARY KEY, title TEXT, edited_by INTEGER REFERENCES poet(poet_key), press TEXT, year INTEGER, price REAL, copies_printed INTEGER);
CREATE TABLE inclusion (anthology_key INTEGER REFERENCES anthology(anthology_key), poem_key INTEGER REFERENCES poem(poem_key), page INTEGER, permission_fee REAL);
INSERT INTO poet VALUES (1,'Edith Marlowe','F','Leeds',1881,'Imagist',NULL),(2,'Tomas Reyne','M','Cork',1920,'Surrealist',1),(3,'Nia Okafor','F','Lagos',1964,'Confessional',2);
INSERT INTO poem VALUES (1,'Winter Orchard',1,'sonnet','nature',14,1912,'The frost has pruned what summer left'),(2,'Clock Salt',2,'free verse','time',42,1951,'At noon the moon unbuttons'),(3,'For My Father',3,'elegy','grief',60,1997,'You kept the receipts');
INSERT INTO anthology VALUES (1,'A Century of Voices',3,'Lantern Press',2001,18.99,12000),(2,'Small Fires',2,'Heron Books',1968,4.5,1500),(3,'The Green Hour',3,'Lantern Press',2015,12,4000);
INSERT INTO inclusion VALUES (1,1,23,0),(1,2,148,120),(3,3,9,250);
