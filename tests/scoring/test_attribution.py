"""The stage that is blamed, for answers that come from a staged solver."""

import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from benchmarks.faults import findings
from harness.core.example import Example, NoGold, Question
from harness.core.files import ASSETS
from harness.core.fragment import Retrieved
from harness.core.schema import Column, Schema, Table
from harness.core.trace import Attempt, Intent, Trace
from harness.core.verdict import Verdict
from harness.datasets.source import DatasetSource
from harness.fragments.catalog import load_catalog
from harness.intent.forms import fragment
from harness.intent.lift import lift
from harness.scoring.attribution.attributor import Attributor
from harness.scoring.scorer import Scorer

SCHEMA = Schema(
    "sqlite", (Table("pet", (Column("name", "TEXT"), Column("kg", "INT"), Column("born", "DATE"))),)
)
QUESTION = Question("Which pets are the heaviest?", id="1", database="main")
TIED = "SELECT name FROM pet WHERE kg = (SELECT MAX(kg) FROM pet)"
ONE = "SELECT name FROM pet ORDER BY kg DESC LIMIT 1"
YEAR = "SELECT name FROM pet WHERE STRFTIME('%Y', born) = '2020'"
LIKE = "SELECT name FROM pet WHERE born LIKE '%2020%'"


def graph_of(sql):
    return Intent(lift(sql, SCHEMA, QUESTION).graph)


def spellings(*queries):
    return (
        Retrieved("", tuple(f for sql in queries for f in lift(sql, SCHEMA, QUESTION).fragments.values())),
    )


def stopped(sql, status, code):
    return {"sql": sql, "status": status, "reason": code, "drafts": (Attempt(sql, status, "execute", code),)}


@pytest.fixture(scope="module")
def blame(tmp_path_factory):
    path = tmp_path_factory.mktemp("pets") / "pets.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            "CREATE TABLE pet (name, kg, born); INSERT INTO pet VALUES ('a', 1, '2020-01-01')"
        )
    attribute = Attributor(Scorer("suite").open(DatasetSource(ASSETS / "demo", databases=str(path)).load()))

    def blame(gold, outcome="mismatch", **fields):
        known = {"id": "1", "status": "ok", "correct": False, "verdict": Verdict(False, outcome)}
        example = Example(QUESTION, (gold,) if isinstance(gold, str) else gold or NoGold.UNANSWERABLE)
        trace = attribute(Trace(**known | fields), example, SCHEMA)
        return trace.failure_stage, f"{trace.failure_kind}: {trace.failure_evidence}"

    return blame


def test_planted_faults_are_given_their_stage_and_kind():
    dataset = DatasetSource(path=ASSETS / "demo" / "cases.jsonl", limit=24).load()
    found = list(findings(dataset, [entry.fragment for entry in load_catalog().entries]))
    planted = Counter(finding.fault.stage for finding in found)
    right = Counter(finding.blamed for finding in found if finding.blamed == finding.fault.stage)
    assert len(planted) == 6 and min(planted.values()) >= 8
    assert {stage: right[stage] / n for stage, n in planted.items() if right[stage] < 0.95 * n} == {}
    named = [finding.kind in finding.fault.kinds for finding in found if finding.fault.kinds]
    assert sum(named) >= 0.95 * len(named)


ALL, BORN = "SELECT name FROM pet", ONE.replace("name", "born")
PLAN = Intent(plan="Sort the pets.")


@pytest.mark.parametrize(
    ("gold", "fields", "stage", "evidence"),
    [
        (ONE, {"sql": ALL}, None, "wrong order"),
        (ONE, {"sql": ALL, "intent": graph_of(ALL)}, "intent_parsing", "wrong order"),
        (ONE, {"sql": ALL, "intent": PLAN}, "intent_parsing", "wrong order"),
        (ONE, {"sql": BORN, "intent": PLAN}, "schema_linking", "wrong column"),
        (
            (YEAR, ONE),
            {"sql": BORN, "intent": graph_of(BORN)},
            "schema_linking",
            "pet.born where the gold has pet.name",
        ),
        (TIED, {"sql": ONE, "intent": graph_of(TIED)}, "assembly", "The graph is right"),
        (
            TIED,
            {"sql": ONE, "intent": graph_of(TIED), "retrieved": spellings(ONE)},
            "retrieval",
            "not retrieved",
        ),
        (
            YEAR,
            {"sql": LIKE, "intent": graph_of(YEAR), "retrieved": spellings(LIKE, YEAR)},
            "retrieval",
            "below",
        ),
        (
            YEAR,
            {"sql": LIKE, "intent": graph_of(YEAR), "retrieved": spellings(YEAR, LIKE)},
            "assembly",
            "LIKE",
        ),
        (
            TIED,
            {
                "status": "abstained",
                "stop_reason": "no_intent",
                "reason": "Bad",
                "intent": Intent(problem="Bad"),
            },
            "intent_parsing",
            "no query: Bad",
        ),
        (TIED, {"status": "no_query"}, None, "refused: The router"),
        (TIED, {"status": "abstained"}, None, "declined"),
        (TIED, {"status": "abstained", "intent": PLAN}, "intent_parsing", "declined"),
        ((), {"sql": ONE, "intent": graph_of(ONE)}, "intent_parsing", "should decline"),
        (TIED, stopped(None, "error", "no_sql") | {"intent": graph_of(TIED)}, "assembly", "no query"),
        (TIED, stopped(TIED, "refused", "denied_column"), None, "refused"),
        (TIED, stopped(TIED, "timeout", "timeout"), "execution", "too costly"),
        (TIED, stopped(ONE, "error", "worker_died"), "execution", "system failure"),
        (TIED, stopped(TIED, "error", "sql_error") | {"intent": graph_of(TIED)}, "execution", "sql_error"),
        (
            TIED,
            stopped(ALL, "timeout", "timeout") | {"intent": graph_of(ALL)},
            "intent_parsing",
            "Missing ordering: the highest pet.kg, with ties",
        ),
        (TIED, {"sql": ONE, "outcome": "gold_error", "intent": graph_of(ONE)}, "unattributed", "gold fails"),
        ("SELECT HEX(name) FROM pet", {"sql": ALL, "intent": graph_of(ALL)}, "unattributed", "HEX(pet.name)"),
    ],
)
def test_the_stage_and_its_evidence(blame, gold, fields, stage, evidence):
    found_stage, found_evidence = blame(gold, **fields)
    assert found_stage == stage and evidence in found_evidence


def test_a_fragment_that_changes_no_result_is_not_blamed(blame):
    gold = "SELECT COUNT(*) FROM pet"
    retrieved = (Retrieved("", (fragment("count", "COUNT({key})"),)),)
    assert blame(gold, sql=gold, intent=graph_of(gold), retrieved=retrieved)[0] == "unattributed"
