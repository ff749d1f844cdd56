"""A town's database, with more tables than a model should see at once."""

import sqlite3
from contextlib import closing

SEED = """
CREATE TABLE author (id INTEGER PRIMARY KEY, name TEXT, born INTEGER);
CREATE TABLE book (id INTEGER PRIMARY KEY, title TEXT, pages INTEGER);
CREATE TABLE x1 (a REFERENCES author, b REFERENCES x2);
CREATE TABLE x2 (id INTEGER PRIMARY KEY, b REFERENCES x3);
CREATE TABLE x3 (id INTEGER PRIMARY KEY, b REFERENCES book);
CREATE TABLE physician (id INTEGER PRIMARY KEY, name TEXT, ward TEXT);
CREATE TABLE tram (id INTEGER PRIMARY KEY, line TEXT, seats INTEGER);
CREATE TABLE bakery (id INTEGER PRIMARY KEY, street TEXT, secret TEXT);
CREATE TABLE Straßenfest (id INTEGER PRIMARY KEY, Besucher INTEGER);
INSERT INTO author VALUES (1, 'Ada Quill', 1901);
INSERT INTO tram VALUES (1, 'Harbour Loop', 80);
INSERT INTO bakery VALUES (1, 'Mill Lane', 'cardamom');
"""


def town(path, extra=""):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(SEED + extra)
    return path
