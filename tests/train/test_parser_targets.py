import json

import pytest

from harness.datasets.training import training_pairs
from harness.distilled.features.items import key_of
from harness.train.parser.examples import Mix, corpora
from harness.train.parser.targets import target

SCHEMA = """
CREATE TABLE owner (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE boat (id INTEGER PRIMARY KEY, name TEXT, built_year INTEGER);
CREATE TABLE crew (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE sale (owner_id INTEGER REFERENCES owner, boat_id INTEGER REFERENCES boat);
CREATE TABLE hire (owner_id INTEGER REFERENCES owner, boat_id INTEGER REFERENCES boat);
CREATE TABLE berth (crew_id INTEGER REFERENCES crew, boat_id INTEGER REFERENCES boat);
INSERT INTO boat VALUES (1, 'Tern', 1980);
"""


def pairs_of(folder, question, sql):
    (folder / "marina").mkdir()
    (folder / "marina" / "marina.schema.sql").write_text(SCHEMA)
    row = {"db_id": "marina", "question": question, "evidence": "", "SQL": sql}
    (folder / "questions.jsonl").write_text(json.dumps(row))
    return training_pairs([folder / "questions.jsonl"])


@pytest.mark.parametrize(
    ("person", "through", "named"),
    [("owner", "sale", True), ("owner", "hire", True), ("crew", "berth", False)],
)
def test_a_junction_table_is_taught_wherever_there_is_a_choice(tmp_path, person, through, named):
    joins = f"{person} p JOIN {through} t ON t.{person}_id = p.id JOIN boat b ON b.id = t.boat_id"
    (pair,) = pairs_of(tmp_path, "Who has which boat?", f"SELECT p.name, b.name FROM {joins}")
    assert [source.candidates[0] for source in target(pair).all("source")] == [through] * named


def test_a_script_has_its_own_rows_and_the_values_of_its_questions_as_cells(tmp_path):
    sql = "SELECT id FROM boat WHERE name = 'Skua' AND built_year = 1999"
    (corpus,) = corpora(pairs_of(tmp_path, "Which Skua was built in 1999?", sql), Mix())
    cells = corpus.layout.cells["boat"].whole
    assert all(column in cells[key_of([text])] for column, text in (("name", "tern"), ("name", "skua")))
    assert "built_year" in cells["1999"]
