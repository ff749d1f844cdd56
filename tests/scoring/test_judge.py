import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial

import msgspec
import pytest

from harness.config.build import build
from harness.core.errors import DatabaseUnavailable, InputError
from harness.core.example import GoldResults, GoldTable, NoGold
from harness.core.result import Result
from harness.core.verdict import Verdict
from harness.database.authority import DatabaseAuthority
from harness.database.settings import Limits
from harness.scoring import queries
from harness.scoring.metrics.bird import BirdMetric
from harness.scoring.metrics.suite import SuiteMetric
from harness.scoring.scorer import Scorer
from tests.scoring.pets import FOREVER, SEED, example, open_judge, verdict

METRICS = ["bird", "spider", "suite", "business"]
NAMES = "SELECT name FROM pet"
EMPTY = "SELECT name FROM pet WHERE kg > 99"


@pytest.fixture
def sent(monkeypatch):
    """The batches of queries that reach a database."""
    batches, execute = [], DatabaseAuthority.execute_unguarded

    def spy(self, texts, *rest):
        batches.append(list(texts))
        return execute(self, texts, *rest)

    monkeypatch.setattr(DatabaseAuthority, "execute_unguarded", spy)
    monkeypatch.setattr(queries, "WORTH_COMPILING_MS", float("inf"))
    return batches


def test_bird_is_exact_and_names_column_order(pets):
    assert not verdict(pets, "bird", "SELECT (0.1+0.2)+0.3", "SELECT 0.1+(0.2+0.3)").correct
    swapped = verdict(pets, "bird", "SELECT name, kg FROM pet", "SELECT kg, name FROM pet")
    assert (swapped.correct, swapped.reason.partition(":")[0], swapped.soft_f1) == (False, "column order", 1)


def test_duckdb_adds_floats_on_one_thread(duck_pets):
    (runner,) = open_judge(duck_pets, "bird").runners("pets")
    assert runner.run(["SELECT current_setting('threads')"])[0].rows == [(1,)]


def test_bird_passes_duplicates_and_says_so(pets):
    found = verdict(pets, "bird", "SELECT DISTINCT kg FROM pet", "SELECT kg FROM pet")
    assert (found.correct, found.multiset_correct) == (True, False)


@pytest.mark.parametrize("metric", METRICS)
def test_empty_matches_are_counted_apart(pets, metric):
    assert verdict(pets, metric, EMPTY, "SELECT 1 WHERE 0").outcome == "empty_match"


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    "answer", ["", " ", ";", "-- no idea", "BEGIN", Result("error"), Result("abstained")]
)
def test_no_query_never_matches_an_empty_gold(pets, metric, answer):
    assert not verdict(pets, metric, EMPTY, answer).correct


@pytest.mark.parametrize("metric", METRICS)
def test_undecodable_text(pets, metric):
    text, other = "SELECT CAST(X'4AF672' AS TEXT)", "SELECT CAST(X'4AF772' AS TEXT)"
    assert verdict(pets, metric, text, f"{text} AS t").correct
    found = verdict(pets, metric, text, other)
    assert found.correct == (metric == "spider")  # Its evaluator drops bad bytes.
    assert msgspec.json.encode(found)
    ran = DatabaseAuthority(pets).execute(f"{text} AS t")
    assert open_judge(pets, metric)(example(text), ran).correct


@pytest.mark.parametrize("metric", METRICS)
def test_gold_and_answer_fail_apart(pets, metric):
    assert verdict(pets, metric, FOREVER, "SELECT 1", gold_timeout_s=0.05).outcome == "gold_timeout"
    assert verdict(pets, metric, "SELECT 1", FOREVER, timeout_s=0.05).outcome == "timeout"
    assert verdict(pets, metric, 'SELECT * FROM "Pet Visit"', Result("abstained")).outcome == "gold_error"
    assert verdict(pets, metric, "SELECT 1", "SELECT * FROM visit").outcome == "error"


def test_an_engine_message_that_quotes_a_cell_stays_out_of_the_verdict(live_pets):
    cast = "SELECT CAST(player AS INTEGER) FROM score"
    for gold, answer, outcome in ((cast, "SELECT 1", "gold_error"), ("SELECT 1", cast, "error")):
        found = verdict(live_pets, "suite", gold, answer)
        assert (found.outcome, "ann" in found.reason) == (outcome, False)


def test_a_broken_alternative_leaves_no_answer_wrong(pets):
    case = example("SELECT 1", "SELECT * FROM gone")
    verdicts = open_judge(pets, "suite").score([(case, "SELECT 1"), (case, "SELECT 2")])
    assert [found.outcome for found in verdicts] == ["match", "gold_error"]


@pytest.mark.parametrize(
    ("answer", "correct"),
    [
        (Result("abstained", code="abstained"), True),
        (Result("no_query", code="no_query"), True),
        (Result("abstained", code="no_intent"), False),
        (Result("error", code="no_sql"), False),
        (Result("refused", "SELECT colour FROM pet", code="unknown_column"), False),
        (Result("ok", EMPTY, ("name",)), False),
    ],
)
def test_only_declining_answers_the_unanswerable(pets, answer, correct):
    assert open_judge(pets, "suite")(example(), answer).correct == correct


def test_a_whole_result_and_the_gold_are_not_run_again(pets, sent):
    judge, ran = open_judge(pets, "bird"), DatabaseAuthority(pets).execute(f"{NAMES} ORDER BY 1")
    sent.clear()
    assert judge(example(NAMES), ran).correct
    assert judge(example(NAMES), ran).correct
    assert sent == [[NAMES]]


def test_identical_predictions_run_once(pets, sent):
    open_judge(pets, "bird").score((example(NAMES), sql) for sql in (NAMES, "SELECT 1", "SELECT 1"))
    assert sent == [[NAMES], ["SELECT 1"]]


@pytest.mark.parametrize(
    ("gold", "answer", "shared"),
    [
        ("SELECT name FROM pet WHERE kg > 1.5", "select p.name n from PET p where (p.kg > 1.5);", True),
        ("SELECT name FROM pet WHERE name = 'a'", "SELECT name FROM pet WHERE name = 'A'", False),
        ("SELECT 'a' = 'A'", "SELECT 'a' = 'A' COLLATE NOCASE", False),
        ("SELECT 0.3", "SELECT 0.30000000000000004", False),
        ("SELECT X'0001'", "SELECT X'0002'", False),
        ("SELECT 1", "SELECT 1; SELECT 2", False),
        ("SELECT 1", "QUERY PLAN SELECT 1", False),
    ],
)
def test_only_the_same_program_shares_a_result(pets, sent, monkeypatch, gold, answer, shared):
    monkeypatch.setattr(queries, "WORTH_COMPILING_MS", -1)
    assert verdict(pets, "bird", gold, answer).correct == shared
    assert ([answer] not in sent) == shared


def test_gold_that_reads_the_clock_is_never_kept(pets, sent):
    judge, gold = open_judge(pets, "bird"), "SELECT date('now')"
    for _ in range(2):
        judge(example(gold), Result("abstained"))
    assert sent == [[gold], [gold]]


@pytest.mark.parametrize("metric", METRICS)
def test_a_cut_result_is_fetched_whole(pets, metric):
    judge = open_judge(pets, metric)
    cut = DatabaseAuthority(pets, Limits(max_rows=2)).execute(f"{NAMES} ORDER BY 1")
    assert cut.truncated
    assert judge(example(NAMES), cut).correct
    assert not judge(example(f"{NAMES} WHERE name < 'c'"), cut).correct


def test_large_results(pets, monkeypatch):
    monkeypatch.setattr(queries, "BATCHED_BYTES", 100)
    large, huge = "SELECT zeroblob(5000)", "SELECT zeroblob(600000) FROM pet"
    answers = [(example(large), f"{large} AS b"), (example(large), huge), (example(huge, id="2"), huge)]
    verdicts = open_judge(pets, "bird", max_result_mb=1).score(answers)
    assert [found.outcome for found in verdicts] == ["match", "truncated", "gold_error"]


def test_the_gold_cache_drops_the_oldest(monkeypatch):
    monkeypatch.setattr(queries, "CACHE_BYTES", 10_000)
    cache, result = queries.GoldCache(), Result("ok", rows=[(1,)])
    for n in range(100):
        cache.put(("db", str(n)), result)
    assert (cache.get(("db", "0")), cache.get(("db", "99"))) == (None, result)


def test_a_refused_answer_is_wrong_though_the_evaluator_would_pass_it(pets):
    sql = f"{NAMES}; SELECT 2"
    assert verdict(pets, "spider", NAMES, sql).correct
    assert not open_judge(pets, "spider")(example(NAMES), DatabaseAuthority(pets).execute(sql)).correct


def test_predictions_pass_the_guard_unless_an_evaluator_would_run_them(pets, live_pets):
    assert verdict(pets, "bird", "SELECT 'nope'", 'SELECT "nope"').correct
    assert "refused" in verdict(pets, "suite", "SELECT 'nope'", 'SELECT "nope"').reason
    assert "refused" in verdict(live_pets, "bird", "SELECT 1", "SELECT pg_advisory_lock(1)").reason


def test_spider_needs_every_file_of_a_test_suite(pets, tmp_path):
    other = shutil.copyfile(pets, tmp_path / "other.sqlite")
    with closing(sqlite3.connect(other)) as connection, connection:
        connection.execute("INSERT INTO pet VALUES ('d', 100)")
    variants = (pets, other)
    assert verdict(pets, "spider", EMPTY, f"{NAMES} WHERE kg > 100").correct
    assert not verdict(pets, "spider", EMPTY, f"{NAMES} WHERE kg > 100", variants=variants).correct
    assert verdict(pets, "spider", EMPTY, f"{NAMES} WHERE kg >= 100", variants=variants).outcome == "match"


@pytest.mark.parametrize(
    ("change", "runs", "correct"),
    [("INSERT INTO pet VALUES ('d', 100)", 1, True), ("ALTER TABLE pet ADD age", 2, False)],
)
def test_the_golds_own_program_runs_on_one_file_if_all_are_alike(pets, tmp_path, sent, change, runs, correct):
    other = shutil.copyfile(pets, tmp_path / "other.sqlite")
    with closing(sqlite3.connect(other)) as connection, connection:
        connection.execute(change)
    answer = "SELECT * FROM pet AS p"
    found = verdict(pets, "spider", "SELECT name, kg FROM pet", answer, variants=(pets, other))
    assert (sent.count([answer]), found.correct) == (runs, correct)


def test_live_gold_and_answer_share_a_snapshot(postgres, sent):
    url = postgres.create_database(SEED)
    judge, gold, sql = open_judge(url, "suite"), "SELECT count(*) FROM pet", "SELECT count(name) FROM pet"
    judge.runners("pets")[0].gold([gold])
    stale = DatabaseAuthority(url).execute(sql)
    postgres.run(url, "INSERT INTO pet VALUES ('d', 1)")
    sent.clear()
    assert judge(example(gold), stale).correct
    assert sent == [[gold, sql]]


def test_a_ruinous_answer_is_right_but_flagged(any_pets):
    gold = "SELECT max(points) FROM score"
    costly = "SELECT max(a.points) FROM score a, score b, score c, score d"
    found = verdict(any_pets, "suite", gold, costly, ruinous_ratio=10)
    assert found.correct
    assert "times the gold's" in found.ruinous
    assert verdict(any_pets, "suite", gold, f"{gold} WHERE points > 0", ruinous_ratio=10).ruinous is None
    assert verdict(any_pets, "suite", gold, costly).ruinous is None


def test_an_outage_or_a_bug_is_raised_and_never_scored(pets, tmp_path, monkeypatch):
    with pytest.raises(DatabaseUnavailable):
        verdict(tmp_path / "gone.sqlite", "bird", NAMES, NAMES)
    monkeypatch.setattr(BirdMetric, "__call__", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        verdict(pets, "bird", NAMES, NAMES)


def test_threads_share_a_judge(pets):
    judge = open_judge(pets, "bird")

    def correct(n):
        return judge(example(f"SELECT {n % 3}"), Result("ok", "SELECT 0 + 0", ("n",), [(0,)])).correct

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(correct, range(60))) == [True, False, False] * 20


@pytest.mark.parametrize("option", [{"timeout_s": 0}, {"tolerance": -1}, {"max_gap": float("nan")}])
def test_senseless_options_are_refused(option):
    with pytest.raises(InputError, match=next(iter(option))):
        Scorer(**option)


def test_candidates_share_one_run_of_the_gold_and_of_each_query(pets, sent):
    ran = DatabaseAuthority(pets).execute(f"{NAMES} ORDER BY 1")
    verdicts = open_judge(pets, "bird").candidates(example(NAMES), [ran, "SELECT 1", ran, "SELECT 1"])
    assert [found.correct for found in verdicts] == [True, False, True, False]
    assert sent == [[NAMES], ["SELECT 1"]]


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("answered_first", [True, False])
def test_a_write_to_the_file_never_sets_old_rows_against_new(pets, tmp_path, metric, answered_first):
    path = shutil.copyfile(pets, tmp_path / "pets.sqlite")
    judge, case = open_judge(path, metric), example("SELECT count(*) FROM pet")
    answer = partial(DatabaseAuthority(path).execute, "SELECT count(name) FROM pet")
    early = answer()
    if not answered_first:
        assert judge(case, early).correct  # The gold is now cached.
    assert not judge.runners("pets")[0].changing
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("INSERT INTO pet VALUES ('d', 1)")
    assert judge(case, early if answered_first else answer()).correct
    assert not judge.candidates(case, ["SELECT 3"])[0].correct
    assert judge.runners("pets")[0].changing


@pytest.mark.parametrize("metric", METRICS)
def test_stored_and_unknown_gold(pets, metric):
    tables = GoldTable(("n",), ((7,),)), GoldTable((), (("a",), ("b",), ("c",)))
    stored, unknown = (replace(example(), gold=gold) for gold in (GoldResults(tables), NoGold.UNKNOWN))
    judge = open_judge(pets, metric)
    verdicts = judge.candidates(stored, ["SELECT 7", NAMES, "SELECT 8", Result("abstained")])
    assert [found.outcome for found in verdicts] == ["match", "match", "mismatch", "no_answer"]
    assert [(found.outcome, found.scored) for found in judge.candidates(unknown, [NAMES])] == [
        ("no_gold", False)
    ]


def test_a_verdict_and_a_scorer_stored_by_version_0_2_still_serve(pets):
    stored = b'{"correct":false,"outcome":"mismatch","reason":"values","missing_rows":[[1]],"ruinous":null}'
    assert msgspec.json.decode(stored, type=Verdict) == Verdict(
        False, "mismatch", "values", missing_rows=((1,),)
    )
    keys = {"_target_": "harness.scoring.scorer.Scorer", "metric": None, "tolerance": 0.01, "max_gap": 0.005}
    source = {"_target_": "harness.datasets.source.DatasetSource", "metric": "suite", "path": "pkg://demo"}
    assert build(keys, Scorer).build_metric(build(source).load()) == SuiteMetric(0.01, 0.005)


def test_only_business_takes_low_confidence_for_declining(pets):
    unsure = Result("abstained", NAMES, code="not_confident")
    assert [open_judge(pets, name)(example(), unsure).correct for name in ("business", "suite")] == [
        True,
        False,
    ]


def test_an_answer_keeps_its_own_headings_though_it_compiles_as_the_gold_does(pets, monkeypatch):
    monkeypatch.setattr(queries, "WORTH_COMPILING_MS", -1)
    gold = "SELECT min(points) AS low, max(points) AS high FROM score"
    swapped = "SELECT min(points) AS high, max(points) AS low FROM score"
    assert verdict(pets, "business", gold, swapped).difference.kind == "labels"
