CREATE TABLE Agents (Agent_Id INTEGER PRIMARY KEY, Agent_Name TEXT, Extension INTEGER, Hire_Date DATE, Contract_Type TEXT, Annual_Salary REAL, Works_Remotely TEXT, Mentor_Id INTEGER REFERENCES Agents(Agent_Id));
CREATE TABLE Queues (Queue_Code TEXT PRIMARY KEY, Queue_Description TEXT, Target_Wait INTEGER, Priority INTEGER);
CREATE TABLE Calls (Call_Id INTEGER PRIMARY KEY, Agent_Id INTEGER REFERENCES Agents(Agent_Id), Queue_Code TEXT REFERENCES Queues(Queue_Code), Caller_Number TEXT, Call_Date DATE, Wait_Seconds INTEGER, Talk_Seconds INTEGER, Number_of_Transfers INTEGER, Outcome TEXT, Satisfaction INTEGER);
INSERT INTO Agents VALUES (1,'Bree Olsen',4101,'2017-05-22','full-time',34000,'N',NULL),(2,'Kofi Addo',4118,'2022-10-03','part-time',19500,'Y',1),(3,'Tina Vu',4125,'2023-08-14','temporary',26000,'Y',1);
INSERT INTO Queues VALUES ('BIL','Billing enquiries',60,2),('TEC','Technical support',120,1),('CAN','Cancellations',30,3);
INSERT INTO Calls VALUES (1,1,'BIL','0161 555 0190','2024-09-02',45,310,0,'resolved',5),(2,2,'TEC','0113 555 0442','2024-09-02',260,920,2,'escalated',2),(3,3,'CAN','0161 555 0190','2024-09-05',18,140,1,'dropped',1);
