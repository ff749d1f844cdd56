import json

import pytest

from harness.core.errors import InputError
from harness.core.files import ASSETS
from harness.runs.examples import ExampleRetriever

SHIPPED = ASSETS / "examples" / "cases.jsonl"


def test_the_nearest_pair_comes_first():
    found = ExampleRetriever(SHIPPED, k=2).nearest("What share of trips ran late, in percent?")
    assert len(found) == 2
    assert found[0].question == "What percentage of crossings were delayed?"


def test_every_shipped_pair_runs():
    assert len(ExampleRetriever(SHIPPED, k=99).nearest("anything")) == len(SHIPPED.read_text().splitlines())


def test_the_question_itself_failing_gold_and_repeats_are_left_out(tmp_path):
    cases = {
        "How many pets are there?": "SELECT count(*) FROM pet",
        "How many pets have visited?": 'SELECT count(*) FROM "Pet Visit"',
        "Name the pets.": "SELECT name FROM pet",
        "List every pet's name.": "SELECT name FROM pet",
    }
    lines = [json.dumps({"id": text, "question": text, "ref_sql": sql}) for text, sql in cases.items()]
    (tmp_path / "cases.jsonl").write_text("\n".join(lines))
    (tmp_path / "seed.sql").write_text("CREATE TABLE pet (name TEXT);")
    found = ExampleRetriever(tmp_path / "cases.jsonl").nearest("how many PETS are there")
    assert [example.sql for example in found] == ["SELECT name FROM pet"]


def test_a_query_log_is_refused(tmp_path):
    (tmp_path / "log.sql").write_text("SELECT name FROM pet;")
    (tmp_path / "seed.sql").write_text("CREATE TABLE pet (name TEXT);")
    with pytest.raises(InputError, match="no questions"):
        ExampleRetriever(tmp_path / "log.sql").nearest("How many pets?")
