"""The kind of error, for answers that come from no stage of ours."""

from dataclasses import replace
from pathlib import Path

import pytest

from harness.core.example import GoldResults, GoldTable, NoGold
from harness.core.files import ASSETS
from harness.core.verdict import Verdict
from harness.datasets.source import DatasetSource
from harness.scoring.attribution.attributor import Attributor
from harness.scoring.attribution.diagnosis import diagnose
from harness.scoring.attribution.trees.fanout import fan_out
from harness.scoring.attribution.trees.normal import normalized
from harness.scoring.execution import ExecutionScorer
from harness.scoring.scorer import Scorer
from tests.scoring.explained import explained

CASES = [
    block.strip().split("\n")
    for block in Path(__file__).with_name("causes.txt").read_text().split("\n\n")[1:]
]
ORDERS = "FROM customers c JOIN orders o ON o.customer_id = c.id"
WAREHOUSE = """
CREATE SCHEMA "Marts"; CREATE SCHEMA raw; CREATE TYPE level AS ENUM ('low', 'urgent');
CREATE TABLE "Marts".ticket (
    id int PRIMARY KEY, "Level" level, tags text[], facts jsonb, at timestamptz, "user" text
);
INSERT INTO "Marts".ticket VALUES
    (1, 'urgent', '{vip,new}', '{"tier": "gold"}', '2025-03-02 03:00Z', 'ann@example.com'),
    (2, 'low', '{vip}', '{}', '2025-03-01 20:00Z', NULL), (3, 'low', '{}', '{}', '2025-03-05 20:00Z', NULL);
CREATE TABLE raw.ticket AS SELECT generate_series(1, 5) AS id;
"""
COUNT = 'SELECT count(*) FROM "Marts".ticket'


@pytest.fixture(scope="module")
def demo():
    return DatasetSource(ASSETS / "demo").load()


@pytest.fixture(scope="module")
def warehouse(postgres):
    return DatasetSource(ASSETS / "demo", databases=postgres.create_database(WAREHOUSE)).load()


def cause(dataset, answer, gold, metric="suite"):
    example = replace(dataset.examples[0], gold=(gold,) if isinstance(gold, str) else gold)
    return explained(Attributor(Scorer(metric).open(dataset)), example, answer)


@pytest.mark.parametrize(("title", "words", "answer", "gold"), CASES, ids=[case[0] for case in CASES])
def test_the_cause_is_named(demo, title, words, answer, gold):
    metric, kind = title.split(" ", 1)
    trace = cause(demo, answer, gold, metric)
    assert (trace.failure_kind, trace.failure_stage) == (kind, None)
    assert words in trace.failure_evidence


@pytest.mark.parametrize(
    ("answer", "gold", "kind"),
    [
        ("WHERE facts->>'level' = 'gold'", "WHERE facts->>'tier' = 'gold'", "wrong JSON key"),
        ("WHERE tags = ARRAY['vip']", "WHERE 'vip' = ANY(tags)", "wrong comparison"),
        (
            "WHERE id > 0 AND tags @> ARRAY['vip']",
            "WHERE 'vip' = ANY(tags) AND \"user\" IS NULL",
            "missing filter",
        ),
        (
            "WHERE (at AT TIME ZONE 'UTC')::date = '2025-03-01'",
            "WHERE (at AT TIME ZONE 'America/Los_Angeles')::date = '2025-03-01'",
            "time zone",
        ),
        ("WHERE \"Level\" = 'Urgent'", "WHERE \"Level\" = 'urgent'", "value spelling"),
        ("WHERE id / 2 > 0", "WHERE id / 2.0 > 0", "integer division"),
    ],
)
def test_queries_that_no_graph_holds_are_compared_as_trees(warehouse, answer, gold, kind):
    assert cause(warehouse, f"{COUNT} {answer}", f"{COUNT} {gold}").failure_kind == kind


def test_a_namesake_in_another_schema_is_the_wrong_table(warehouse):
    trace = cause(warehouse, "SELECT count(*) FROM raw.ticket", f"{COUNT} WHERE \"Level\" = 'low'")
    assert trace.failure_evidence.startswith("The answer reads raw.ticket where the gold reads Marts.ticket.")


def test_an_engines_error_loses_the_cell_that_it_quotes(warehouse):
    trace = cause(
        warehouse, 'SELECT "user"::int FROM "Marts".ticket', 'SELECT 1 FROM "Marts".ticket WHERE id = 1'
    )
    assert "invalid input syntax" in trace.failure_evidence and "ann@" not in trace.failure_evidence


@pytest.mark.parametrize("dialect", ["duckdb", "mysql", "postgres", "sqlite"])
def test_names_are_resolved_in_every_dialect(demo, dialect):
    schema = replace(demo.authority("main").schema(), dialect=dialect)
    answer, gold = f"SELECT city {ORDERS}", f"SELECT City {ORDERS} WHERE status = 'x'"
    found = diagnose(answer, [gold], schema, Verdict(False, "mismatch"), lambda sql: False)
    assert found.cause == ("missing filter", "The answer lacks the gold's condition orders.status = 'x'.")


def test_the_demos_traps_get_their_kinds(demo):
    attributor = Attributor(Scorer("suite").open(demo))
    kinds = {e.id: explained(attributor, e, e.wrong_sql).failure_kind for e in demo.examples if e.wrong_sql}
    # In fanout-4 the rows of an order are several before any join.
    assert [id for id in kinds if kinds[id] == "fan-out"] == [f"fanout-{n}" for n in (1, 2, 3, 5, 6, 7, 8)]
    assert {kinds[f"column-{n}"] for n in range(1, 9)} == {"unknown name"}
    assert {kinds[f"grouping-{n}"] for n in (1, 2, 3, 4, 6, 7, 8)} == {"wrong grouping"}
    assert {kinds[f"null-{n}"] for n in (1, 2, 3, 6, 7)} == {"NULL handling"}
    assert (kinds["null-5"], kinds["dialect-8"]) == ("NULL in NOT IN", "time zone")


def test_gold_that_is_not_a_query(demo):
    never = "SELECT COUNT(*) FROM customers WHERE id NOT IN (SELECT customer_id FROM orders)"
    right = demo.authority("main").execute(never.replace("orders", "orders WHERE customer_id > 0"))
    stored = GoldResults((GoldTable((), tuple(right.rows)),))
    assert cause(demo, never, stored).failure_kind == "NULL in NOT IN"
    assert cause(demo, "SELECT 1, 2", stored).failure_kind == "extra column"
    assert cause(demo, never, NoGold.UNANSWERABLE).failure_kind == "should decline"
    assert cause(demo, never, NoGold.UNKNOWN).failure_kind is None


def test_a_slow_database_is_probed_once(demo, monkeypatch):
    monkeypatch.setattr("harness.scoring.attribution.attributor.PROBE_TIMEOUT_S", 0.001)
    asked, candidates = [], ExecutionScorer.candidates
    monkeypatch.setattr(ExecutionScorer, "candidates", lambda *args: asked.append(args) or candidates(*args))
    slow = "FROM orders a, orders b, orders c, orders d"
    trace = cause(demo, f"SELECT SUM(a.id) {slow}", f"SELECT AVG(a.id) {slow} WHERE d.id + c.id > b.id")
    assert trace.failure_kind == "wrong aggregate" and len(asked) == 2  # The verdict, and one probe.


@pytest.mark.parametrize(
    ("answer", "gold"),
    [
        (f"SELECT c.name {ORDERS} WHERE o.id = 1", f"SELECT c.name {ORDERS} WHERE o.id = 2"),
        (f"SELECT COUNT(*) {ORDERS}", "SELECT COUNT(*) FROM orders WHERE coupon IS NULL"),
        (f"SELECT COUNT(DISTINCT c.id) {ORDERS}", "SELECT COUNT(*) FROM customers"),
        (f"SELECT MAX(c.joined_on) {ORDERS}", "SELECT MAX(joined_on) FROM customers"),
        (f"SELECT SUM(o.shipping_fee) {ORDERS}", "SELECT SUM(shipping_fee) FROM orders"),
        (f"SELECT c.name, o.status {ORDERS}", "SELECT customer_id, status FROM orders"),
        (f"SELECT id FROM reviews WHERE customer_id IN (SELECT c.id {ORDERS})", "SELECT id FROM reviews"),
        (f"SELECT c.id {ORDERS} GROUP BY c.id HAVING COUNT(*) > 2", "SELECT id FROM customers"),
    ],
)
def test_a_join_that_does_no_harm_is_no_fan_out(demo, answer, gold):
    schema = demo.authority("main").schema()
    assert fan_out(normalized(answer, schema), normalized(gold, schema), schema, duplicates=True) is None


@pytest.mark.parametrize(
    "answer",
    [
        "VALUES (1)",
        "(SELECT 1) ORDER BY 1",
        "SELECT * FROM (VALUES (1), (2))",
        "SELECT value FROM json_each('[1]')",
        "SELECT 1 FROM products a NATURAL JOIN (products b JOIN orders USING (id))",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3) SELECT i FROM n",
        "SELECT " + " + ".join(["stock"] * 400) + " FROM products",
        "SELECT id FROM products WHERE " + " OR ".join(f"id = {n}" for n in range(900)),
    ],
    ids=range(8),
)
def test_an_odd_query_still_gets_a_kind(demo, answer):
    gold = "SELECT name FROM products WHERE stock > 0"
    assert cause(demo, answer, gold).failure_kind and cause(demo, gold, answer).failure_kind


def test_a_probes_timeout_is_not_remembered_as_the_golds(demo):
    gold = "SELECT SUM(a.id * b.id * c.id) FROM orders a, orders b, orders c, orders d"
    example, judge = replace(demo.examples[0], gold=(gold,)), Scorer("suite").open(demo)
    hasty = replace(judge.settings.gold_limits, timeout_s=0.001)
    (probed,) = judge.under(replace(judge.settings, gold_limits=hasty)).candidates(example, [gold])
    assert (probed.outcome, judge.candidates(example, [gold])[0].outcome) == ("gold_timeout", "match")
