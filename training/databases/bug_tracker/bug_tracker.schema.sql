CREATE TABLE developers (devId INTEGER PRIMARY KEY, username TEXT, realName TEXT, team TEXT, seniority TEXT, timezone TEXT, commitCount INTEGER);
CREATE TABLE modules (moduleId INTEGER PRIMARY KEY, moduleName TEXT, linesOfCode INTEGER, testCoverage REAL, maintainer INTEGER REFERENCES developers(devId));
CREATE TABLE releases (releaseId INTEGER PRIMARY KEY, codename TEXT, releaseDate DATE, downloads INTEGER, channel TEXT);
CREATE TABLE bugs (bugId INTEGER PRIMARY KEY, summary TEXT, severity TEXT, state TEXT, openedOn DATE, hoursSpent REAL, moduleId INTEGER REFERENCES modules(moduleId), reporter INTEGER REFERENCES developers(devId), assignee INTEGER REFERENCES developers(devId), fixedIn INTEGER REFERENCES releases(releaseId));
INSERT INTO developers VALUES (1,'zkhan','Zara Khan','Core','Senior','UTC',2140),(2,'tomb','Tom Berg','Mobile','Junior','CET',188),(3,'ines','Ines Costa','Core','Lead','EST',3975);
INSERT INTO modules VALUES (1,'parser',18400,91.5,1),(2,'sync',7200,48,2),(3,'billing',26100,77,1);
INSERT INTO releases VALUES (1,'Aspen','2023-03-15',84000,'stable'),(2,'Birch','2023-10-02',12500,'beta'),(3,'Cypress','2024-04-09',131000,'stable');
INSERT INTO bugs VALUES (1,'crash on empty file','critical','closed','2023-01-19',6,1,2,1,1),(2,'slow upload','minor','open','2023-11-07',1.5,2,3,2,NULL),(3,'wrong rounding in totals','major','closed','2024-02-12',14,3,3,1,3);
