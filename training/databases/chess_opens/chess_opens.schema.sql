CREATE TABLE players (pid INTEGER PRIMARY KEY, fname TEXT,
 lname TEXT,
 federation TEXT, title TEXT, rating INTEGER, born INTEGER, gender TEXT);
CREATE TABLE tournaments (tid INTEGER PRIMARY KEY, name TEXT, city TEXT, year INTEGER, prize_fund INTEGER, num_of_rounds INTEGER, winner INTEGER REFERENCES players(pid));
CREATE TABLE openings (code TEXT PRIMARY KEY, name TEXT, first_move TEXT);
CREATE TABLE games (gid INTEGER PRIMARY KEY, tid INTEGER REFERENCES tournaments(tid), white INTEGER REFERENCES players(pid), black INTEGER REFERENCES players(pid), opening TEXT REFERENCES openings(code), round INTEGER, moves INTEGER, result TEXT);
INSERT INTO players VALUES (1,'Anika','Rao','India','GM',2610,1998,'F'),(2,'Piotr','Wilk','Poland','IM',2455,1987,'M'),(3,'Sven','Dahl','Norway','FM',2320,2004,'M');
INSERT INTO tournaments VALUES (1,'Harbour Open','Bergen',2021,20000,9,1),(2,'Winter Masters','Krakow',2022,55000,11,2),(3,'Lotus Rapid','Chennai',2022,12000,7,1);
INSERT INTO openings VALUES ('B20','Sicilian Defence','e4'),('D06','Queens Gambit','d4'),('A10','English Opening','c4');
INSERT INTO games VALUES (1,1,1,2,'B20',1,44,'white won'),(2,2,3,1,'D06',4,71,'draw'),(3,3,2,3,'A10',2,28,'black won');
