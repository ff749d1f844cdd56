CREATE TABLE club (club_id INTEGER PRIMARY KEY, name TEXT, city TEXT, province TEXT, founded INTEGER, sheets INTEGER, url TEXT);
INSERT INTO club VALUES (1,'Granite Hill','Brandon','MB',1921,8,'www.granitehill.ca'),(2,'Thistle Bay','Kenora','ON',1954,4,NULL),(3,'Prairie Rose','Lacombe','AB',1988,6,'www.prairierose.ca');
CREATE TABLE curler (curler_id INTEGER PRIMARY KEY, first_name TEXT, last_name TEXT, gender TEXT, birth_date DATE, delivery TEXT, occupation TEXT, hometown TEXT, club_id INTEGER REFERENCES club(club_id));
INSERT INTO curler VALUES (1,'Nora','Lindqvist','F','1991-03-14','R','Dentist','Virden',1),(2,'Angus','McPhail','M','1978-11-02','L','Farmer','Dryden',2),(3,'Tess','Okimaw','F','2000-07-21','R','Nurse','Ponoka',3);
CREATE TABLE team (team_id INTEGER PRIMARY KEY, name TEXT, club_id INTEGER REFERENCES club(club_id), coach TEXT, sponsor TEXT, rank INTEGER, points REAL);
INSERT INTO team VALUES (1,'Stone Cold',1,'Ivy Baran','Northway Seeds',3,212.5),(2,'Hack Attack',2,'Rob Tully',NULL,14,98.0),(3,'Red Brooms',3,'Len Foss','Polar Dairy',7,160.25);
CREATE TABLE position (position_id INTEGER PRIMARY KEY, position_name TEXT);
INSERT INTO position VALUES (1,'Lead'),(2,'Skip'),(3,'Alternate');
CREATE TABLE lineup (team_id INTEGER REFERENCES team(team_id), curler_id INTEGER REFERENCES curler(curler_id), position_id INTEGER REFERENCES position(position_id), season INTEGER, shot_pct REAL
);
INSERT INTO lineup VALUES (1,1,2,2021,84.2),(2,2,1,2022,77.9),(3,3,3,2022,71.0);
CREATE TABLE bonspiel (bonspiel_id INTEGER PRIMARY KEY, name TEXT, host_club INTEGER REFERENCES club(club_id), start_date DATE, end_date DATE, type TEXT, purse INTEGER, entry_fee INTEGER);
INSERT INTO bonspiel VALUES (1,'Harvest Classic',1,'2021-10-08','2021-10-11','mixed',24000,600),(2,'Frostbite Open',2,'2022-01-14','2022-01-16','men',9000,320),(3,'Chinook Cup',3,'2022-03-03','2022-03-06','women',15000,450);
CREATE TABLE game (game_id INTEGER PRIMARY KEY, bonspiel_id INTEGER REFERENCES bonspiel(bonspiel_id), date DATE, stage TEXT, sheet TEXT, winner INTEGER REFERENCES team(team_id), loser INTEGER REFERENCES team(team_id), winner_score INTEGER, loser_score INTEGER, ends INTEGER, attendance INTEGER);
INSERT INTO game VALUES (1,1,'2021-10-11','final','C',1,2,8,5,8,410),(2,2,'2022-01-15','round robin','A',2,3,7,6,9,65),(3,3,'2022-03-05','semifinal','B',3,1,10,2,6,220);
CREATE TABLE payout (bonspiel_id INTEGER REFERENCES bonspiel(bonspiel_id), team_id INTEGER REFERENCES team(team_id), rank INTEGER, amount INTEGER, points REAL);
INSERT INTO payout VALUES (1,1,1,9000,35.5),(1,2,2,5000,24.0),(3,3,1,6000,28.0);
