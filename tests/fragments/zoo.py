"""A small schema, and jobs that learn from SQL on it."""

import json
from types import SimpleNamespace

from harness.core.example import Question
from harness.core.schema import Column, Schema, Table
from harness.intent.lift import lift

SEED = "CREATE TABLE pet (id INTEGER PRIMARY KEY, name TEXT, kg REAL, born TEXT);"
COLUMNS = {"id": "INTEGER", "name": "TEXT", "kg": "REAL", "born": "TEXT"}
SCHEMA = Schema("sqlite", (Table("pet", tuple(Column(*column) for column in COLUMNS.items()), ("id",)),))

HEAVIEST = "SELECT name FROM pet ORDER BY kg DESC LIMIT 1"
ALL_HEAVIEST = "SELECT name FROM pet WHERE kg = (SELECT MAX(kg) FROM pet)"
BETWEEN = "SELECT name FROM pet WHERE kg BETWEEN 1 AND 2"
FROM_TO = "SELECT name FROM pet WHERE kg >= 1 AND kg <= 2"


def lifted(sql):
    return lift(sql, SCHEMA, Question(""))


def only_fragment(sql):
    (fragment,) = lifted(sql).fragments.values()
    return fragment


def session(folder):
    return SimpleNamespace(output_dir=folder, log=lambda metrics, step: None, gateway=None)


def query_log(folder, queries, name="log.sql"):
    (folder / "seed.sql").write_text(SEED)
    (folder / name).write_text(";\n".join(queries))
    return folder / name


def suite(folder, queries, name="cases.jsonl", **fields):
    (folder / "seed.sql").write_text(SEED)
    cases = (
        {"id": str(i), "question": f"{name} {i}?", "ref_sql": q, **fields} for i, q in enumerate(queries)
    )
    (folder / name).write_text("\n".join(map(json.dumps, cases)))
    return folder / name
