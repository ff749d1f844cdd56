CREATE TABLE Therapist (TherapistNo INTEGER PRIMARY KEY, Fname TEXT,
  Lname TEXT,
  Grade TEXT, SessionFee REAL, YearQualified INTEGER);
CREATE TABLE Client (ClientNo INTEGER PRIMARY KEY, Fname TEXT,
  Lname TEXT,
  Age INTEGER, Sex TEXT, Height INTEGER, Weight REAL, Smoker TEXT, TherapistNo INTEGER REFERENCES Therapist(TherapistNo));
CREATE TABLE Injury (InjuryNo INTEGER PRIMARY KEY, ClientNo INTEGER REFERENCES Client(ClientNo), BodyPart TEXT, Cause TEXT, PainLevel INTEGER, InjuryDate DATE, RecoveryWeeks INTEGER);
CREATE TABLE Exercise (ExerciseNo INTEGER PRIMARY KEY, ExerciseName TEXT, Equipment TEXT, Difficulty TEXT, Minutes INTEGER);
CREATE TABLE Prescribed (InjuryNo INTEGER REFERENCES Injury(InjuryNo), ExerciseNo INTEGER REFERENCES Exercise(ExerciseNo), Repetitions INTEGER, TimesPerWeek INTEGER);
INSERT INTO Therapist VALUES (1,'Orla','Quinn','Senior',65,2007),(2,'Dan','Abara','Junior',42,2021),(3,'Sofia','Marin','Principal',90,1996);
INSERT INTO Client VALUES (1,'Ned','Farrow',58,'M',181,94,'Y',1),(2,'Isla','Grant',23,'F',168,59.5,'N',2),(3,'Mo','Siddiq',41,'M',175,78,'N',1);
INSERT INTO Injury VALUES (1,1,'back','lifting',7,'2023-10-09',12),(2,2,'knee','skiing',8,'2024-02-14',26),(3,3,'shoulder','fall',4,'2024-03-30',6);
INSERT INTO Exercise VALUES (1,'Glute Bridge','mat','easy',5),(2,'Wall Squat','ball','medium',8),(3,'Outward Rotation','band','hard',10);
INSERT INTO Prescribed VALUES (1,1,12,7),(2,2,10,4),(3,3,15,5);
