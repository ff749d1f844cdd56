CREATE TABLE anglers (a_key INTEGER PRIMARY KEY,
 a_first TEXT,
 a_last TEXT,
 a_town TEXT,
 a_cls TEXT,
 a_licexp DATE,
 a_spons TEXT
);
INSERT INTO anglers VALUES (1,'Barry','Tench','Goole','V','2023-03-31','Reelcraft'),(2,'Sadie','Marlow','Selby','S','2024-03-31',NULL),(3,'Kit','Nowak','Goole','J','2022-09-30',NULL);
CREATE TABLE waters (w_key INTEGER PRIMARY KEY,
 w_name TEXT,
 w_typ TEXT,
 w_ha REAL,
 w_tkt REAL,
 w_blf TEXT
);
INSERT INTO waters VALUES (1,'Willow Pool','lake',2.4,9,'Ron Ames'),(2,'Aire Cut','canal',5.1,4.5,'Dot Hurst'),(3,'Long Meadow','river',8,6,'Ron Ames');
CREATE TABLE pegs (p_key INTEGER PRIMARY KEY,
 p_water INTEGER REFERENCES waters(w_key),
 p_num INTEGER,
 p_dep REAL,
 p_feat TEXT,
 p_dis INTEGER
);
INSERT INTO pegs VALUES (1,1,14,1.8,'island',1),(2,2,3,1.2,'reeds',0),(3,3,27,3.5,NULL,0);
CREATE TABLE matches (m_key INTEGER PRIMARY KEY,
 m_name TEXT,
 m_water INTEGER REFERENCES waters(w_key),
 m_date DATE,
 m_hrs INTEGER,
 m_fee REAL,
 m_wx TEXT,
 m_stew INTEGER REFERENCES anglers(a_key)
);
INSERT INTO matches VALUES (1,'Fur and Feather',1,'2021-12-19',5,20,'frost',1),(2,'Towpath Trophy',2,'2022-06-12',6,15,'sunny',2),(3,'Evening Sweep',3,'2022-07-06',3,10,'rain',1);
CREATE TABLE draws (d_key INTEGER PRIMARY KEY,
 d_match INTEGER REFERENCES matches(m_key),
 d_angler INTEGER REFERENCES anglers(a_key),
 d_peg INTEGER REFERENCES pegs(p_key),
 d_meth TEXT,
 d_wt REAL,
 d_rank INTEGER,
 d_win REAL
);
INSERT INTO draws VALUES (1,1,2,1,'pole',31.4,1,180),(2,2,1,2,'waggler',6.2,5,0),(3,3,3,3,'feeder',0,12,0);
CREATE TABLE fish (f_key INTEGER PRIMARY KEY,
 f_name TEXT,
 f_rec REAL,
 f_pred INTEGER
);
INSERT INTO fish VALUES (1,'carp',14.2,0),(2,'perch',1.9,1),(3,'bream',5.6,0);
CREATE TABLE baits (b_key INTEGER PRIMARY KEY,
 b_name TEXT,
 b_live TEXT,
 b_cost REAL
);
INSERT INTO baits VALUES (1,'maggot','Y',3.5),(2,'sweetcorn','N',1.1),(3,'worm','Y',6);
CREATE TABLE catches (c_key INTEGER PRIMARY KEY,
 c_draw INTEGER REFERENCES draws(d_key),
 c_fish INTEGER REFERENCES fish(f_key),
 c_bait INTEGER REFERENCES baits(b_key),
 c_wt REAL,
 c_len INTEGER,
 c_tm TEXT
);
INSERT INTO catches VALUES (1,1,1,2,6.8,64,'11:20'),(2,2,2,3,0.9,33,'14:05'),(3,1,3,1,2.3,48,'10:15');
