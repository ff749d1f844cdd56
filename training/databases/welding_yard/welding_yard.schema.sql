CREATE TABLE `welders` (`welder id` INTEGER PRIMARY KEY, `welder name` TEXT, `age` INTEGER, `home country` TEXT, `day rate` REAL, `apprentice` TEXT);
CREATE TABLE `certificates` (`certificate id` INTEGER PRIMARY KEY, `welder id` INTEGER REFERENCES `welders`(`welder id`), `process` TEXT, `issuing body` TEXT, `expiry year` INTEGER);
CREATE TABLE `structures` (`structure id` INTEGER PRIMARY KEY, `structure name` TEXT, `buyer` TEXT, `metal` TEXT, `tonnage` REAL, `contract value` REAL, `deadline` DATE);
CREATE TABLE `welds` (`weld id` INTEGER PRIMARY KEY, `structure id` INTEGER REFERENCES `structures`(`structure id`), `welded by` INTEGER REFERENCES `welders`(`welder id`), `checked by` INTEGER REFERENCES `welders`(`welder id`), `joint type` TEXT, `length` REAL, `number of passes` INTEGER, `result` TEXT);
INSERT INTO `welders` VALUES (1,'Piotr Zajac',47,'Poland',260,'N'),(2,'Elsa Holm',34,'Sweden',285,'N'),(3,'Rui Matos',19,'Portugal',110,'Y');
INSERT INTO `certificates` VALUES (1,1,'TIG','Weld Institute',2026),(2,1,'MIG','Marine Register',2024),(3,2,'TIG','Weld Institute',2027);
INSERT INTO `structures` VALUES (1,'Canal Footbridge','City Works','steel',38,420000,'2024-10-01'),(2,'Brew Tank 4','Hop Valley','stainless',2.5,36000,'2024-06-15'),(3,'Jetty Ramp','City Works','aluminium',6,88000,'2025-01-20');
INSERT INTO `welds` VALUES (1,1,1,2,'butt',1200,5,'accepted'),(2,2,2,1,'lap',340,2,'accepted'),(3,1,3,1,'fillet',150,1,'rejected');
