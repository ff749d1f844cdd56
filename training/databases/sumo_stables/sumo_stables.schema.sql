CREATE TABLE stable (stable_id INTEGER PRIMARY KEY, stable_name TEXT, master TEXT, ward TEXT, established INTEGER);
CREATE TABLE rikishi (rikishi_id INTEGER PRIMARY KEY, ring_name TEXT, stable_id INTEGER REFERENCES stable(stable_id), rank TEXT, birthplace TEXT, height REAL, weight REAL, debut_year INTEGER, career_wins INTEGER);
CREATE TABLE tournament (tournament_id INTEGER PRIMARY KEY, season TEXT, year INTEGER, city TEXT, attendance INTEGER);
CREATE TABLE bout (bout_id INTEGER PRIMARY KEY, tournament_id INTEGER REFERENCES tournament(tournament_id), day INTEGER, victor_id INTEGER REFERENCES rikishi(rikishi_id), defeated_id INTEGER REFERENCES rikishi(rikishi_id), technique TEXT, seconds REAL, prize_envelopes INTEGER);
INSERT INTO stable VALUES (1,'Kitayama','Oda Kenji','Sumida',1958),(2,'Shiranami','Mori Taro','Koto',1992),(3,'Asakaze','Ueda Jun','Sumida',2006);
INSERT INTO rikishi VALUES (1,'Harunoumi',1,'Ozeki','Aomori',188,164,2011,512),(2,'Tetsuryu',2,'Yokozuna','Mongolia',192,158,2008,740),(3,'Kotoarashi',3,'Komusubi','Osaka',176,131,2017,233);
INSERT INTO tournament VALUES (1,'Spring',2022,'Osaka',105000),(2,'Summer',2022,'Tokyo',150000),(3,'Autumn',2023,'Tokyo',162000);
INSERT INTO bout VALUES (1,1,1,2,3,'push out',6.5,12),(2,2,8,1,2,'arm throw',41,30),(3,3,15,3,1,'slap down',2.1,5);
