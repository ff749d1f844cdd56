"""One small database on each engine, and files of cases to run on it."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness.database.settings import Policy

ENGINES = ("sqlite", "duckdb", "postgres")
SECRETS = ("987654", "hush")
SEED = """
    CREATE TABLE vet (id INTEGER PRIMARY KEY, name TEXT, salary INTEGER);
    CREATE TABLE pet (id INTEGER PRIMARY KEY, name TEXT, kg INTEGER, vet_id INTEGER REFERENCES vet (id));
    CREATE TABLE vault (code TEXT);
    CREATE VIEW heavy AS SELECT name FROM pet WHERE kg > 5;
    CREATE VIEW vet_names AS SELECT id, name FROM vet;
    CREATE VIEW payroll AS SELECT name, salary AS pay FROM vet;
    CREATE VIEW top_pay AS SELECT max(pay) AS most FROM payroll;
    CREATE VIEW all_vets AS SELECT * FROM vet;
    CREATE VIEW rich AS SELECT name FROM vet WHERE salary > 10;
    CREATE VIEW peephole AS SELECT code AS glimpse FROM vault;
    INSERT INTO vet VALUES (1, 'Ada', 987654);
    INSERT INTO pet VALUES (1, 'a', 9, 1), (2, 'b', 9, 1), (3, 'c', NULL, NULL);
    INSERT INTO vault VALUES ('hush');
"""
POLICY = Policy(deny_tables=("vault",), deny_columns=("vet.salary",))
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"


def create(engine, folder, seed, request=None):
    """The new database's path, or for PostgreSQL its owner's URL."""
    if engine == "postgres":
        return request.getfixturevalue("postgres").create_database(seed)
    path = folder / f"clinic.{engine}"
    change(path, seed)
    return path


def change(path, sql):
    if path.suffix == ".duckdb":
        import duckdb

        with duckdb.connect(path) as connection:
            connection.execute(sql)
    else:
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(f"PRAGMA synchronous = OFF; {sql}")


@dataclass(frozen=True)
class Case:
    expected: str
    sql: str


def cases(name):
    """`== OUTCOME [ENGINE...]` heads a group, which has one query a line; `\\n` and `\\r` are line breaks."""
    found = []
    for number, line in enumerate(Path(__file__).with_name(name).read_text(encoding="utf-8").split("\n"), 1):
        if line.startswith("== "):
            expected, *engines = line.split()[1:]
        elif line and not line.startswith("# "):
            case = Case(expected, line.replace("\\n", "\n").replace("\\r", "\r"))
            found += [
                pytest.param(engine, case, id=f"{engine}-line{number}") for engine in engines or ENGINES
            ]
    return found
