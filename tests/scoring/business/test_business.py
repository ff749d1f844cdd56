import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.core.errors import InputError
from harness.core.example import Example, GoldResults, GoldTable, Question
from harness.core.result import Result
from harness.datasets.source import DatasetSource
from harness.scoring.metrics.business.metric import BusinessMetric
from harness.scoring.metrics.business.question import Demands
from harness.scoring.metrics.protocol import Comparison
from harness.scoring.scorer import Scorer
from tests.scoring.pets import open_judge

HERE = Path(__file__).parent


def read_cases():
    for block in (HERE / "cases.txt").read_text().split("\n\n")[1:]:
        question, gold, *lines = block.splitlines()
        options = json.loads(lines.pop(0)) if lines[0].startswith("{") else {}
        example = Example(Question(question, id="1", database="pets"), (gold,), options=options)
        for number, line in enumerate(lines):
            expected, _, sql = line.partition("| ")
            yield pytest.param(example, sql, expected.split(), id=f"{question[:40]}-{number}")


def summary(verdict):
    return ["+", *verdict.allowances] if verdict.correct else ["-", verdict.difference.kind]


@pytest.fixture(scope="module")
def gym(tmp_path_factory):
    path = tmp_path_factory.mktemp("gym") / "gym.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript((HERE / "gym.sql").read_text())
    return open_judge(path, "business")


@pytest.mark.parametrize(("example", "sql", "expected"), list(read_cases()))
def test_case(gym, example, sql, expected):
    (verdict,) = gym.candidates(example, [sql])
    assert verdict.outcome in ("match", "empty_match", "mismatch"), verdict.reason
    assert summary(verdict) == expected


@pytest.mark.parametrize("suite", ["billing", "shop"])
def test_every_labelled_answer_gets_its_verdict(suite):
    dataset = DatasetSource(HERE / suite).load()
    answers = [json.loads(line) for line in (HERE / suite / "answers.jsonl").read_text().splitlines()]
    pairs = [(example, answer["sql"]) for example, answer in zip(dataset.examples, answers, strict=True)]
    verdicts = Scorer("business").open(dataset).score(pairs)
    assert [
        one["id"] for one, found in zip(answers, verdicts, strict=True) if one["right"] != found.correct
    ] == []


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
def test_no_tempting_query_of_the_demo_passes(engine):
    from harness.core.files import ASSETS

    dataset = DatasetSource(ASSETS / "demo" / "cases.jsonl", engine=engine).load()
    tempting = [(one, one.wrong_sql) for one in dataset.examples if one.wrong_sql]
    lenient, strict = (Scorer(name).open(dataset).score(tempting) for name in ("business", "suite"))
    assert [verdict.correct for verdict in lenient] == [verdict.correct for verdict in strict]


SPAN = "TIMESTAMP '2024-01-04 08:00' - TIMESTAMP '2024-01-01'"
MARCH = "date_trunc('month', TIMESTAMPTZ '2024-03-10 12:00+00')"


@pytest.mark.parametrize("database", ["duck_pets", "live_pets"])
@pytest.mark.parametrize(
    ("question", "gold", "answer", "expected"),
    [
        ("Days to deliver", f"extract(epoch FROM {SPAN}) / 86400", SPAN, "+ intervals"),
        ("Days to deliver", SPAN, "round(80 / 24.0, 1)", "+ rounding intervals"),
        ("Days to deliver", SPAN, f"extract(day FROM {SPAN})", "- values"),
        ("Days to deliver", SPAN, "80", "- values"),
        ("Hours to deliver", SPAN, "80", "+ intervals"),
        ("Days to deliver", "80 AS days", SPAN, "- values"),
        ("How old, in days?", "730.5", "age(DATE '2024-01-01', DATE '2022-01-01')", "+ intervals"),
        ("Is it late?", "2 > 1 AS late", "1", "+ booleans"),
        ("Is it late?", "2 > 1 AS late", "'no'", "- values"),
        ("How many are late?", "1 AS late", "2 > 1", "- values"),
        ("Which month?", MARCH, "'March     2024'", "+ periods"),
        ("Which month?", MARCH, "'2024-04'", "- values"),
        ("Average", "100 / 3.0", "CAST(100 / 3.0 AS NUMERIC(9, 1))", "+ rounding"),
        ("Odd cells", "ARRAY[1, 2], 'NaN'::float8", "'NaN'::float8, 7, ARRAY[1, 2]", "+ extra_columns"),
    ],
)
def test_typed_cells(request, database, question, gold, answer, expected):
    judge = open_judge(request.getfixturevalue(database), "business")
    example = Example(Question(question, id="1", database="pets"), (f"SELECT {gold}",))
    assert summary(judge.candidates(example, [f"SELECT {answer}"])[0]) == expected.split()


@pytest.mark.parametrize(
    ("question", "rows", "sql", "correct"),
    [
        ("Average visit", [(57.7,)], "SELECT avg(minutes) FROM visit", True),
        ("Average visit", [(58.0,)], "SELECT avg(minutes) FROM visit", False),
        ("Average visit", [(57.6,)], "SELECT avg(minutes) FROM visit", False),
        ("Cities", [("Rome",), ("Oslo",), ("Lima",)], "SELECT city, count(*) FROM member GROUP BY 1", True),
        ("Cities, Z to A", [("Rome",), ("Oslo",), ("Lima",)], "SELECT city FROM member GROUP BY 1", False),
        ("Who is 200?", [], "SELECT first_name, city FROM member WHERE 0", True),
    ],
)
def test_expected_rows(gym, question, rows, sql, correct):
    example = Example(Question(question, id="1", database="pets"), GoldResults((GoldTable((), tuple(rows)),)))
    assert gym.candidates(example, [sql])[0].correct == correct


@pytest.mark.parametrize(
    "question",
    [
        "Plans sorted by price", "Rank our reps", "List them alphabetically", "Customers A-Z",
        "Top 5, in order", "Revenue per month in chronological order", "Plans, cheapest first",
        "Tickets with the most recent ones first", "Accounts from most to least valuable",
        "Cities by size, high to low", "Order the support tickets by age", "Invoices ordered by due date",
        "Staff, starting with the longest-serving", "In what order did they sign up?", "Biggest at the top",
        "Tickets, urgent ones first", "Regions by descending revenue", "Kunden nach Umsatz sortiert",
        "Show products from the priciest down", "Plans (lowest price first) with their seats",
        "An ordered list", "Plans from cheap to expensive", "Put the busiest at the top of the list",
        "Order channels by revenue", "Products with the cheapest first for the catalogue",
        "Revenue by month, January to December", "Plans by order of price", "Plans, ordering by price",
    ],
)  # fmt: skip
def test_these_ask_for_an_order(question):
    assert Demands(question).order(None, ())


@pytest.mark.parametrize(
    "question",
    [
        "Orders by region", "Revenue per order by channel", "Which products were ordered by customers?",
        "What sort of tickets?", "Top 5 products by units sold", "Items in order 1041",
        "Average minutes to first response", "Growth in order value by month", "Who placed an order in May?",
        "First and last name of each agent", "Most items in a single order, by city", "Revenue by month",
        "Show id, first and last names", "The 3 best-ranked plans, in any order",
        "Units ordered by channel", "Which products were ordered by Ada Wong?", "Order totals by region",
        "Order status by channel", "Revenue by channel from January to December 2024",
    ],
)  # fmt: skip
def test_these_do_not(question):
    assert not Demands(question).order(None, ())


@pytest.mark.parametrize("options", [{"roundng": False}, {"rounding": "sometimes"}, {"extra_columns": -1}])
def test_a_bad_option_is_refused_before_anything_runs(tmp_path, options):
    (tmp_path / "seed.sql").write_text("CREATE TABLE t (n INTEGER);")
    case = {"id": "q7", "question": "?", "ref_sql": "SELECT 1", "options": options}
    (tmp_path / "cases.jsonl").write_text(json.dumps(case))
    with pytest.raises(InputError, match=f"case 'q7'.*{next(iter(options))}"):
        Scorer("business").open(DatasetSource(tmp_path).load())


def test_an_optional_column_that_the_gold_lacks_is_named(gym, caplog):
    example = Example(
        Question("?", id="q9", database="pets"), ("SELECT 1 AS a",), options={"optional_columns": ["b"]}
    )
    assert gym.candidates(example, ["SELECT 1 AS c"])[0].correct
    assert "Case 'q9': the gold has no column 'b'" in caplog.text


def compare(gold, answer, sql="SELECT * FROM t"):
    results = [
        Result("ok", sql, tuple(f"c{n}" for n in range(len(rows[0]))), rows) for rows in (gold, answer)
    ]
    return BusinessMetric()(Comparison(Example(Question("Figures per key"), (sql,)), *results))


FACTS = st.lists(
    st.tuples(st.sampled_from("abcdef"), st.none() | st.integers(0, 5), st.floats(10, 1e6)),
    min_size=1,
    max_size=8,
)


@given(FACTS, st.randoms(), st.integers(1, 3))
def test_harmless_changes_pass_in_any_combination(gold, shuffler, decimals):
    answer = [
        (key.upper(), count, round(amount, decimals), f"note {n}")
        for n, (key, count, amount) in enumerate(gold)
    ]
    shuffler.shuffle(answer)
    wanted = Result("ok", "SELECT key, n, amount FROM t", ("key", "n", "amount"), gold)
    sql = f"SELECT note, round(amount, {decimals}) AS amount, n, key FROM t"
    found = Result("ok", sql, ("note", "amount", "n", "key"), [row[::-1] for row in answer])
    assert BusinessMetric()(Comparison(Example(Question("Figures"), ("",)), wanted, found)).correct


@given(FACTS, st.data())
def test_one_changed_fact_fails(gold, data):
    key, count, amount = gold[0]
    changed = [
        [], [gold[0]] * 2, [("z", count, amount)], [(key, 0 if count is None else None, amount)],
        [(key, count, amount * 100)], [(key, count, amount * 1.001)], [(key, count, -amount)],
    ]  # fmt: skip
    answer = data.draw(st.sampled_from(changed)) + gold[1:]
    assert not answer or not compare(gold, answer).correct


@given(
    st.lists(
        st.tuples(*[st.none() | st.text("1a.%- ", max_size=4) | st.floats() | st.integers()] * 2),
        min_size=2,
        max_size=4,
    )
)
def test_any_cells_get_a_verdict(rows):
    assert compare(rows, rows[::-1]).correct
    assert compare(rows[:1], rows[-1:]).outcome in ("match", "mismatch")


def test_many_columns_with_the_same_values_are_paired_or_given_up_quickly():
    rng = random.Random(0)
    columns = [rng.sample([0, 1] * 10, 20) for _ in range(30)]
    gold = list(zip(*columns, strict=True))
    assert compare(gold, gold[::-1]).correct
    columns[-1] = rng.sample(columns[-1], 20)
    assert not compare(gold, list(zip(*columns, strict=True))).correct
