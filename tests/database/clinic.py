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

# The whole clinic also has data that derives from what is denied, in each way that its engine offers.
DERIVED = """
    CREATE TABLE nurse (vet_id INTEGER, salary INTEGER);
    CREATE TABLE owner (name TEXT, pin VARCHAR(9) PRIMARY KEY);
    CREATE TABLE claim (id INTEGER, pin VARCHAR(9), FOREIGN KEY (pin) REFERENCES owner (pin));
    CREATE VIEW everyone AS SELECT name, kg AS pay FROM pet UNION ALL SELECT name, salary FROM vet;
    CREATE VIEW workload AS SELECT v.id, sum(v.salary) * 2 AS doubled, count(*) AS pets
        FROM vet v JOIN pet p ON p.vet_id = v.id GROUP BY 1;
    CREATE VIEW ranked AS SELECT name, rank() OVER (ORDER BY salary) AS place FROM vet;
    CREATE VIEW distinct_pay AS SELECT DISTINCT name, salary FROM vet;
    INSERT INTO vet (id, name, salary) VALUES (2, 'Bo', 500), (3, 'Bo', 987654);
    INSERT INTO nurse VALUES (1, 500), (2, 7);
    INSERT INTO owner VALUES ('Cy', 'hush'); INSERT INTO claim VALUES (1, 'hush');
"""
ENUMS = """
    CREATE TYPE ailment AS ENUM ('hush', 'none'); CREATE TYPE size AS ENUM ('small', 'large');
    CREATE TABLE chart (size size, diagnosis ailment, remark TEXT);
"""
OWN = {
    "sqlite": """
        CREATE INDEX by_salary ON vet (salary) WHERE salary > 0;
        CREATE VIEW best_paid AS SELECT name, max(salary) AS most FROM vet;
        CREATE VIRTUAL TABLE vet_search USING fts5(name, salary, content='VET', content_rowid=id);
        CREATE VIRTUAL TABLE pet_search USING fts5(name, content=pet, content_rowid=id);
        CREATE VIRTUAL TABLE vet_words USING fts5vocab(vet_search, row);
        CREATE VIRTUAL TABLE vault_search USING fts5(code, content='');
        CREATE TRIGGER indexed AFTER INSERT ON vault BEGIN INSERT INTO vault_search VALUES (new.code); END;
        CREATE TABLE pay_log (vet_id INT, amount INT);
        CREATE TRIGGER logged AFTER UPDATE ON vet BEGIN
            INSERT INTO pay_log (vet_id, amount) VALUES (new.id, new.salary); END;
        CREATE TABLE well_paid (vet_id INT);
        CREATE TRIGGER noted AFTER UPDATE ON vet WHEN new.salary > 999 BEGIN
            INSERT INTO well_paid (vet_id) VALUES (new.id); END;
        INSERT INTO vet_search (vet_search) VALUES ('rebuild'); INSERT INTO vault VALUES ('hush');
        UPDATE vet SET id = id""",
    "duckdb": f"""{ENUMS}
        CREATE SCHEMA fts_main_vet; CREATE TABLE fts_main_vet.dict AS SELECT salary::TEXT AS term FROM vet""",
    "mysql": """
        CREATE TABLE pay_log (vet_id INT, amount INT); CREATE FULLTEXT INDEX by_code ON vault (code);
        CREATE TRIGGER logged AFTER UPDATE ON vet FOR EACH ROW
            INSERT INTO pay_log (vet_id, amount) VALUES (NEW.id, NEW.salary);
        UPDATE vet SET id = id""",
    "postgres": f"""{ENUMS}
        CREATE DOMAIN known_ailment AS ailment; ALTER TABLE chart ADD words tsvector;
        CREATE TRIGGER indexed BEFORE INSERT ON chart FOR EACH ROW
            EXECUTE FUNCTION tsvector_update_trigger(words, 'pg_catalog.simple', remark);
        CREATE TABLE pay_log (vet_id INT, amount INT);
        CREATE FUNCTION log_pay() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE pay INT; BEGIN
            pay := NEW.salary; INSERT INTO public.pay_log (vet_id, amount) VALUES (NEW.id, pay);
            RETURN NEW; END $$;
        CREATE TRIGGER logged AFTER UPDATE ON vet FOR EACH ROW EXECUTE FUNCTION log_pay();
        CREATE TABLE visit (note TEXT, closed BOOL) PARTITION BY LIST (closed);
        CREATE TABLE visit_closed PARTITION OF visit FOR VALUES IN (true);
        CREATE TABLE visit_open PARTITION OF visit DEFAULT;
        CREATE VIEW all_visits AS SELECT note FROM visit;
        CREATE TABLE shift (note TEXT, rate INT) PARTITION BY RANGE (rate);
        CREATE TABLE shift_low PARTITION OF shift FOR VALUES FROM (0) TO (10);
        CREATE TABLE shift_high PARTITION OF shift DEFAULT;
        CREATE TABLE worker (note TEXT, salary INT); CREATE TABLE locum () INHERITS (worker);
        CREATE TABLE archive (code TEXT); ALTER TABLE vault INHERIT archive;
        CREATE VIEW pay_digits AS SELECT name, regexp_split_to_table(salary::text, '') FROM vet;
        INSERT INTO chart VALUES ('small', 'hush', 'hush');
        INSERT INTO visit VALUES ('hush', true), ('a', false);
        INSERT INTO shift VALUES ('a', 987654); INSERT INTO locum VALUES ('a', 987654);
        UPDATE vet SET id = id""",
}
WHOLE_POLICY = Policy(
    deny_tables=("vault", "visit_closed"),
    deny_columns=("vet.salary", "owner.pin", "diagnosis", "remark", "shift.rate", "locum.salary"),
)


def whole_seed(engine):
    stored = "" if engine == "duckdb" else "STORED"
    band = f"salary INTEGER, band INTEGER GENERATED ALWAYS AS (salary + 1) {stored})"
    seed = SEED.replace("salary INTEGER)", band).replace("INTO vet", "INTO vet (id, name, salary)")
    return seed + DERIVED + OWN[engine]


def create(engine, folder, seed, request=None):
    """The new database's path, or for a server its owner's URL."""
    if engine in ("postgres", "mysql"):
        return request.getfixturevalue(engine).create_database(seed)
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
