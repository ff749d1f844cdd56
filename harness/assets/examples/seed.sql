-- A made-up ferry company. The example queries are checked against these tables.
CREATE TABLE harbour (id INTEGER PRIMARY KEY, name TEXT, island TEXT, berths INTEGER);
CREATE TABLE vessel (
    id INTEGER PRIMARY KEY, name TEXT, seats INTEGER, built INTEGER, fuel TEXT,
    home_id INTEGER REFERENCES harbour (id)
);
CREATE TABLE crossing (
    id INTEGER PRIMARY KEY, vessel_id INTEGER REFERENCES vessel (id),
    origin_id INTEGER REFERENCES harbour (id), destination_id INTEGER REFERENCES harbour (id),
    sailed_on TEXT, minutes INTEGER, passengers INTEGER, delay INTEGER
);
