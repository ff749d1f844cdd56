"""Small question files and databases in the benchmarks' layouts."""

import json
import sqlite3
from contextlib import closing

PETS = "CREATE TABLE pet (name TEXT, kg INTEGER);\nINSERT INTO pet VALUES ('a', 9), ('b', 9), ('c', NULL);\n"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        lines = path.suffix == ".jsonl"
        content = "".join(json.dumps(item) + "\n" for item in content) if lines else json.dumps(content)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def database(path, script=PETS):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


def bird_question(id, db="zoo", **fields):
    return {"question_id": id, "db_id": db, "question": f"Q{id}?", "SQL": f"SELECT {id}"} | fields


def bird(folder, questions, present=("zoo",)):
    for name in present:
        database(folder / "dev_databases" / name / f"{name}.sqlite")
    return write(folder / "dev.json", questions)


def suite(folder, cases, seed=PETS):
    write(folder / "seed.sql", seed)
    return write(folder / "cases.jsonl", cases)
