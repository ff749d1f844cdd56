CREATE TABLE cms (cid INTEGER PRIMARY KEY,
  cname TEXT,
  oss INTEGER
);
INSERT INTO cms VALUES (1,'Inkwell',1),(2,'ShopForge',0),(3,'Pagely',1);
CREATE TABLE dom (did INTEGER PRIMARY KEY,
  host TEXT,
  tld TEXT,
  cat TEXT,
  rnk INTEGER,
  regdt TEXT,
  tls INTEGER,
  cid INTEGER REFERENCES cms(cid)
);
INSERT INTO dom VALUES (1,'breadnotes.example','org','food',18420,'2009-04-17',1,1),(2,'gearbarn.example','com','shopping',912,'2001-10-02',1,2),(3,'oldmaps.example','net','reference',77105,'1998-01-26',0,NULL);
CREATE TABLE pg (pid INTEGER PRIMARY KEY,
  did INTEGER REFERENCES dom(did),
  url TEXT,
  ttl TEXT,
  dpth INTEGER,
  wc INTEGER,
  nimg INTEGER,
  njs INTEGER,
  pr REAL,
  noidx INTEGER,
  lmod TEXT
);
INSERT INTO pg VALUES (1,1,'https://breadnotes.example/','Bread Notes',0,640,8,3,0.71,0,'2023-02-11'),(2,2,'https://gearbarn.example/tents','Tents on Sale',1,210,44,27,0.38,0,'2023-05-30'),(3,3,'http://oldmaps.example/a/b/login','Sign in',3,25,0,1,0.02,1,'2012-08-04');
CREATE TABLE lnk (src INTEGER REFERENCES pg(pid),
  dst INTEGER REFERENCES pg(pid),
  atxt TEXT,
  rel TEXT,
  pos TEXT
);
INSERT INTO lnk VALUES (1,2,'camp ovens','sponsored','body'),(3,1,'click here','nofollow','footer'),(2,3,'trail maps',NULL,'nav');
CREATE TABLE bot (bid INTEGER PRIMARY KEY,
  bname TEXT,
  dc TEXT,
  thr INTEGER,
  hdls TEXT
);
INSERT INTO bot VALUES (1,'magpie','Dublin',64,'N'),(2,'heron','Oregon',16,'Y'),(3,'wren','Dublin',8,'Y');
CREATE TABLE ftch (fid INTEGER PRIMARY KEY,
  pid INTEGER REFERENCES pg(pid),
  bid INTEGER REFERENCES bot(bid),
  ts TEXT,
  sc INTEGER,
  ms INTEGER,
  kb REAL,
  mime TEXT
);
INSERT INTO ftch VALUES (1,1,1,'2023-06-01 03:15:22',200,184,92.4,'text/html'),(2,2,2,'2023-06-01 14:02:09',503,4100,1.2,'text/html'),(3,3,3,'2023-07-19 23:48:51',404,77,0.6,'application/pdf');
CREATE TABLE kw (pid INTEGER REFERENCES pg(pid),
  term TEXT,
  freq INTEGER,
  rnk INTEGER
);
INSERT INTO kw VALUES (1,'sourdough',19,3),(2,'tent',31,1),(3,'atlas',1,58);
