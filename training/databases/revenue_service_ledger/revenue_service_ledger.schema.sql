CREATE TABLE TxOfc (
  OfcId INTEGER PRIMARY KEY,
  Nm TEXT,
  Rgn TEXT,
  Hdcnt INTEGER
);
INSERT INTO TxOfc VALUES (1,'Marlow Gate','East',140),(2,'Harbourside','South',62),(3,'Pinefield','North',35);
CREATE TABLE Txpyr (
  Tin TEXT PRIMARY KEY,
  Nm TEXT,
  LglFrm TEXT,
  Trd TEXT,
  Twn TEXT,
  RegDt DATE,
  Trnvr REAL,
  RskScr INTEGER,
  Sts TEXT,
  OfcId INTEGER REFERENCES TxOfc(OfcId)
);
INSERT INTO Txpyr VALUES ('T-10442','Baxter Joinery','LTD','Carpentry','Elmstead','2009-04-06',840000,22,'active',1),('T-20871','Mina Okoro','SOLE','Hairdressing','Saltby','2018-01-15',46000,8,'active',2),('T-33190','Quayle & Dunn','PART','Haulage','Elmstead','1997-09-01',2700000,81,'insolvent',3);
CREATE TABLE TxKnd (
  TxCd TEXT PRIMARY KEY,
  Nm TEXT,
  Rt REAL,
  Frq TEXT
);
INSERT INTO TxKnd VALUES ('VAT','Value added tax',20,'quarterly'),('PAY','Payroll tax',13.8,'monthly'),('PRF','Profit tax',25,'yearly');
CREATE TABLE Rtrn (
  RtrnId INTEGER PRIMARY KEY,
  Tin TEXT REFERENCES Txpyr(Tin),
  TxCd TEXT REFERENCES TxKnd(TxCd),
  Yr INTEGER,
  Dt DATE,
  DueDt DATE,
  Amt REAL,
  Mthd TEXT,
  Sts TEXT
);
INSERT INTO Rtrn VALUES (1,'T-10442','VAT',2021,'2022-01-28','2022-01-31',31200,'online','accepted'),(2,'T-20871','PRF',2021,'2022-05-12','2022-04-30',4100,'paper','amended'),(3,'T-33190','PAY',2020,'2020-08-19','2020-08-22',18750,'agent','rejected');
CREATE TABLE Pymt (
  PymtId INTEGER PRIMARY KEY,
  Tin TEXT REFERENCES Txpyr(Tin),
  TxCd TEXT REFERENCES TxKnd(TxCd),
  Yr INTEGER,
  Dt DATE,
  Amt REAL,
  Mthd TEXT,
  Sts TEXT
);
INSERT INTO Pymt VALUES (1,'T-10442','VAT',2021,'2022-02-03',31200,'transfer','cleared'),(2,'T-20871','PRF',2021,'2022-06-01',2000,'card','cleared'),(3,'T-33190','PAY',2020,'2020-10-07',9000,'cheque','bounced');
CREATE TABLE Rfnd (
  RfndId INTEGER PRIMARY KEY,
  Tin TEXT REFERENCES Txpyr(Tin),
  TxCd TEXT REFERENCES TxKnd(TxCd),
  Yr INTEGER,
  Dt DATE,
  Amt REAL,
  Dys INTEGER,
  Sts TEXT
);
INSERT INTO Rfnd VALUES (1,'T-10442','VAT',2020,'2021-03-15',5400,19,'issued'),(2,'T-20871','PRF',2019,'2020-07-22',310,44,'issued'),(3,'T-33190','VAT',2021,'2022-09-09',62000,130,'frozen');
CREATE TABLE Audt (
  AudtId INTEGER PRIMARY KEY,
  Tin TEXT REFERENCES Txpyr(Tin),
  TxCd TEXT REFERENCES TxKnd(TxCd),
  Yr INTEGER,
  Dt DATE,
  Amt REAL,
  Dys INTEGER,
  Mthd TEXT,
  Sts TEXT
);
INSERT INTO Audt VALUES (1,'T-33190','VAT',2021,'2022-10-03',148000,210,'field','open'),(2,'T-10442','PAY',2019,'2021-02-08',0,14,'desk','closed'),(3,'T-20871','PRF',2020,'2021-11-22',950,30,'desk','closed');
CREATE TABLE Pnlty (
  PnltyId INTEGER PRIMARY KEY,
  Tin TEXT REFERENCES Txpyr(Tin),
  TxCd TEXT REFERENCES TxKnd(TxCd),
  Dt DATE,
  Amt REAL,
  Rsn TEXT,
  Sts TEXT
);
INSERT INTO Pnlty VALUES (1,'T-20871','PRF','2022-05-20',100,'late filing','waived'),(2,'T-33190','VAT','2023-05-02',44400,'fraud','outstanding'),(3,'T-10442','PAY','2019-06-11',250,'poor records','settled');
