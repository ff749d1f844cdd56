"""From files to a scorecard: what it must count apart, and what it must record."""

import msgspec

from harness.datasets.source import DatasetSource
from harness.scoring.scorer import Scorer
from harness.store.rescore import score
from tests.datasets.files import PETS, bird, bird_question, database, write

EMPTY = "SELECT name FROM pet WHERE kg > 99"


def card(folder, pairs, **options):
    """Of gold queries and their predictions. The prediction None is left out of the file."""
    questions = bird(folder, [bird_question(n, SQL=gold) for n, (gold, _) in enumerate(pairs)], present=())
    answers = [{"id": n, "sql": sql} for n, (_, sql) in enumerate(pairs) if sql]
    if not (folder / "zoo.sqlite").exists():
        database(folder / "zoo.sqlite")
    return score(DatasetSource(questions), write(folder / "answers.jsonl", answers), **options)[0]


def test_matches_that_hide_duplicates_or_row_order(tmp_path):
    pairs = [
        ("SELECT DISTINCT kg FROM pet", "SELECT kg FROM pet"),
        ("SELECT name FROM pet ORDER BY name", "SELECT name FROM pet ORDER BY name DESC"),
    ]
    official, strict = card(tmp_path, pairs), card(tmp_path, pairs, metric="suite")
    assert (official.correct, official.duplicate_only_matches) == (2, 1)
    assert [miss.reason.partition(":")[0] for miss in strict.misses.values()] == ["duplicates", "row order"]


def test_empty_matches_and_broken_gold_are_counted_apart(tmp_path):
    broken = 'SELECT * FROM "Pet Visit"'
    pairs = [(EMPTY, "SELECT 1 WHERE 0"), (EMPTY, None), (broken, broken), ("SELECT 1", "SELECT 1")]
    found = card(tmp_path, pairs, audit=True)
    assert found.outcomes == {"empty_match": 1, "no_answer": 1, "gold_error": 1, "match": 1}
    assert (found.correct, found.unflagged.n, found.unflagged.correct) == (2, 1, 1)


def test_slow_gold_is_not_held_to_the_answers_limit_and_the_settings_are_recorded(tmp_path):
    count = (
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3e6) SELECT max(i) FROM n"
    )
    found = card(tmp_path, [(count, "SELECT 3e6")], metric=Scorer("suite", timeout_s=0.25, tolerance=1e-3))
    assert found.verdicts == [True]
    recorded = msgspec.to_builtins(found)["scorer"]
    assert [recorded[name] for name in ("timeout_s", "gold_timeout_s", "tolerance")] == [0.25, 120, 1e-3]


def test_stored_text_that_is_not_utf8_is_scored_and_left_as_it_is(tmp_path):
    cells = "INSERT INTO pet VALUES (CAST(X'4AF672' AS TEXT), 1), (CAST(X'4AF772' AS TEXT), 2);"
    before = database(tmp_path / "zoo.sqlite", PETS + cells).read_bytes()
    named = "SELECT name FROM pet WHERE kg "
    found = card(tmp_path, [(f"{named} = 1", f"{named} < 2"), (f"{named} = 1", f"{named} = 2")])
    assert found.verdicts == [True, False]
    assert msgspec.json.decode(msgspec.json.encode(found))["misses"]["1"]["missing_rows"] == [["J\\xf6r"]]
    assert (tmp_path / "zoo.sqlite").read_bytes() == before
