CREATE TABLE Stylists (StylistId INTEGER PRIMARY KEY, Name TEXT, Level TEXT, Gender TEXT, ChairRent REAL, StartYear INTEGER, TrainedBy INTEGER REFERENCES Stylists(StylistId));
CREATE TABLE Guests (GuestId INTEGER PRIMARY KEY, Name TEXT, Gender TEXT, HairType TEXT, Telephone TEXT, LoyaltyPoints INTEGER, FavouriteStylist INTEGER REFERENCES Stylists(StylistId));
CREATE TABLE Services (ServiceId INTEGER PRIMARY KEY, Name TEXT, Category TEXT, Price REAL, Duration INTEGER);
CREATE TABLE Bookings (BookingId INTEGER PRIMARY KEY, GuestId INTEGER REFERENCES Guests(GuestId), StylistId INTEGER REFERENCES Stylists(StylistId), ServiceId INTEGER REFERENCES Services(ServiceId), BookingDate DATE, Channel TEXT, Stars INTEGER, Tip REAL);
INSERT INTO Stylists VALUES (1,'Coco Lane','Master','F',220,2008,NULL),(2,'Enzo Ricci','Senior','M',180,2016,1),(3,'Billie Shaw','Trainee','F',60,2023,1);
INSERT INTO Guests VALUES (1,'Ada Crane','F','curly','555-8801',340,1),(2,'Jude Park','M','straight','555-8842',45,2),(3,'Zoe Mbeki','F','coily','555-8877',910,1);
INSERT INTO Services VALUES (1,'Dry Trim','cutting',24,20),(2,'Balayage','colouring',145,180),(3,'Blow Dry','styling',32,40);
INSERT INTO Bookings VALUES (1,1,1,2,'2024-06-07','online',5,15),(2,2,3,1,'2024-06-07','walk-in',3,2),(3,3,2,3,'2024-06-12','phone',4,5);
