CREATE TABLE oasis (oasisId INTEGER PRIMARY KEY, oasisName TEXT, desert TEXT, population INTEGER, wellCount INTEGER, mainCrop TEXT, fortified TEXT);
CREATE TABLE merchant (merchantId INTEGER PRIMARY KEY, merchantName TEXT, tribe TEXT, birthYear INTEGER, homeOasis INTEGER REFERENCES oasis(oasisId));
CREATE TABLE caravan (caravanId INTEGER PRIMARY KEY, ledBy INTEGER REFERENCES merchant(merchantId), departedFrom INTEGER REFERENCES oasis(oasisId), arrivedAt INTEGER REFERENCES oasis(oasisId), year INTEGER, season TEXT, numCamels INTEGER, travelDays INTEGER);
CREATE TABLE cargo (caravanId INTEGER REFERENCES caravan(caravanId), commodity TEXT, loads INTEGER, value REAL);
INSERT INTO oasis VALUES (1,'Ain Zahra','Sahara',4200,31,'dates','Y'),(2,'Bir Tamat','Sahara',650,4,'millet','N'),(3,'Kara Su','Gobi',2800,17,'melons','Y');
INSERT INTO merchant VALUES (1,'Yusuf Amghar','Sanhaja',1310,1),(2,'Idir Tazi','Zenata',1332,2),(3,'Temur Bek','Uyghur',1298,3);
INSERT INTO caravan VALUES (1,1,1,2,1348,'winter',900,24),(2,2,2,1,1360,'autumn',140,27),(3,3,3,1,1339,'spring',420,210);
INSERT INTO cargo VALUES (1,'salt',600,3000),(2,'ivory',40,5200),(3,'silk',180,14000);
