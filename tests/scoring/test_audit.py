import pytest

from harness.core.example import Example, GoldResults, GoldTable, Question
from harness.scoring.audit.gold import audit
from harness.scoring.volatile import is_random, reads_clock
from tests.scoring.pets import FOREVER, example, flags, open_judge

BEST = "SELECT points FROM score ORDER BY points DESC LIMIT 1"
EVERYWHERE = [
    ("SELECT player FROM score ORDER BY points DESC LIMIT 1", set()),
    ("SELECT player FROM score ORDER BY points DESC LIMIT 4", set()),
    ("SELECT player FROM score ORDER BY points DESC", set()),
    ("SELECT points FROM score ORDER BY points DESC LIMIT 2", set()),
    ("SELECT player FROM score ORDER BY points DESC, player LIMIT 2", set()),
    ("SELECT player FROM score ORDER BY CAST(shirt AS INTEGER) DESC LIMIT 1", set()),
    ("SELECT player FROM score ORDER BY day DESC LIMIT 1", set()),
    ("SELECT name FROM pet ORDER BY kg NULLS FIRST LIMIT 1", set()),
    ("SELECT name FROM pet WHERE EXISTS (SELECT player FROM score LIMIT 1)", set()),
    (f"SELECT player FROM score WHERE points = ({BEST})", set()),
    ("SELECT player FROM score ORDER BY points DESC LIMIT 2", {"limit_cuts_tie"}),
    ("SELECT player FROM score ORDER BY points DESC LIMIT 1 OFFSET 2", {"limit_cuts_tie"}),
    ("SELECT player FROM score LIMIT 2", {"limit_cuts_tie"}),
    (
        "WITH s AS (SELECT * FROM score) SELECT (SELECT player FROM s WHERE points < 30 "
        "ORDER BY points DESC LIMIT 1)",
        {"limit_cuts_tie"},
    ),
    ("SELECT player FROM score ORDER BY shirt DESC LIMIT 1", {"digits_sort_as_text"}),
    ("SELECT s.shirt AS n FROM score s ORDER BY n", {"digits_sort_as_text"}),
    ("SELECT shirt FROM score UNION SELECT '2' ORDER BY 1 LIMIT 1", {"digits_sort_as_text"}),
    ("SELECT name FROM pet WHERE kg > 99", {"empty_gold"}),
    ("SELECT max(kg) FROM pet WHERE kg > 99", {"empty_gold"}),
    ("SELECT count(*) FROM pet WHERE kg > 99", {"zero_gold"}),
    ("SELECT sum(kg) * 0.0 FROM pet", {"zero_gold"}),
    ("SELECT 0, count(*) FROM pet", set()),
    ('SELECT * FROM "Pet Visit"', {"gold_error"}),
    ("SELECT count(*) FROM score WHERE day < CURRENT_DATE", {"reads_clock"}),
    ("SELECT name FROM pet ORDER BY random() LIMIT 1", {"random"}),
]


@pytest.mark.parametrize(("gold", "expected"), EVERYWHERE)
def test_flags(any_pets, gold, expected):
    assert flags(any_pets, gold) == expected


@pytest.mark.parametrize("metric", ["bird", "spider", "suite"])
def test_sqlite_flags_under_each_metric(pets, metric):
    assert flags(pets, "SELECT name FROM pet ORDER BY kg DESC LIMIT 1", metric) == {"limit_cuts_tie"}
    assert flags(pets, "SELECT name FROM pet ORDER BY kg LIMIT 1", metric) == {"null_sorts_first"}
    aged = "SELECT player FROM score WHERE day > date('now', '-7 days')"
    assert flags(pets, aged, metric) == {"reads_clock", "empty_gold"}
    assert flags(pets, FOREVER, metric, gold_timeout_s=0.05) == {"gold_timeout"}


def test_null_sorts_first_when_postgres_descends(live_pets):
    assert flags(live_pets, "SELECT name FROM pet ORDER BY kg DESC LIMIT 1") == {"null_sorts_first"}


@pytest.mark.parametrize("call", ["date()", "strftime('%Y')", "julianday('NOW')", "NOW ()", "age(born)"])
def test_reads_clock(call):
    assert reads_clock(f"SELECT {call}")


@pytest.mark.parametrize(
    "text",
    [
        "strftime('%Y', day)",
        "'now()'",
        '"current_date"',
        "a = 'now'",
        "age(a, b)",
        "1 -- random()",
        "t.random",
    ],
)
def test_lookalikes_are_steady(text):
    assert not reads_clock(f"SELECT {text}")
    assert not is_random(f"SELECT {text}")


def test_flags_that_belong_to_an_example_and_not_to_its_gold(pets):
    gold = "SELECT count(*) FROM score WHERE points > 2"
    examples = [
        example(gold, id="told apart", wrong_sql="SELECT 0"),
        example(gold, id="fails", wrong_sql="SELECT colour FROM pet"),
        example(gold, id="same", wrong_sql="SELECT count(*) FROM score"),
        example(id="unanswerable", wrong_sql="SELECT 1"),
        Example(
            Question("?", "", "stored", "pets"), GoldResults((GoldTable((), ((0,),)),)), wrong_sql="SELECT 0"
        ),
        example(gold, id="2"),
        example(gold, id="2#2"),
        Example(Question("How many have two or more points?", "points > 2", "conflict", "pets"), (gold,)),
    ]
    found = audit(open_judge(pets, "suite", repeated_ids=("2",)), examples)
    assert {id: [flag.code for flag in found[id]] for id in found} == {
        "same": ["wrong_sql_passes"],
        "stored": ["zero_gold", "wrong_sql_passes"],
        "2": ["repeated_id"],
        "2#2": ["repeated_id"],
        "conflict": ["conflicting_supervision"],
    }


@pytest.mark.parametrize("call", ["CURDATE()", "NOW(6)", "UTC_TIMESTAMP()", "UNIX_TIMESTAMP()"])
def test_mysqls_clock_is_known(call):
    assert reads_clock(f"SELECT {call}") and not reads_clock("SELECT UNIX_TIMESTAMP(born) FROM pet")
    assert is_random("SELECT RAND()")
