from dataclasses import replace

import pytest

from harness.core.trace import Attempt, Span
from harness.core.verdict import Verdict
from harness.reports.advice import advise, advise_runs
from tests.reports.stored import call, store, trace, traces

TRAPS = ("join_fanout", "dialect_drift", "null_handling", "missing_group_by")


def suite(*misses):
    """Ten cases a trap, of which the given numbers are wrong."""
    return [
        t for trap, n in zip(TRAPS, misses, strict=True) for t in traces("-" * n + "+" * (10 - n), trap=trap)
    ]


def stopped(count, status, kind, code="", reason=""):
    draft = Attempt("x", status, "guard", code, reason)
    return [trace("x", False, status=status, failure_kind=kind, drafts=(draft,))] * count


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        (suite(0, 0, 0, 0), []),
        (suite(4, 0, 1, 0), ["add schema hints"]),
        (suite(3, 2, 3, 2), ["try another model"]),
        (suite(10, 8, 8, 9), ["try another model"]),
        (suite(0, 3, 0, 0), ["name the engine"]),
        (suite(0, 0, 5, 1), ["5 of 6 misses are in null_handling"]),
        (
            suite(0, 0, 0, 0)
            + stopped(2, "error", "unknown function", "sql_error", "no such function: DATE_TRUNC"),
            ["name the engine"],
        ),
        (traces("+" * 9) + stopped(1, "error", "no query"), []),
        (traces("+" * 8) + stopped(1, "error", "no query"), ["fix output parsing"]),
        (traces("+" * 8) + stopped(2, "refused", "unknown name", "unknown_column"), ["fix output parsing"]),
        (traces("+" * 8) + stopped(1, "abstained", "declined"), []),
        (traces("+" * 8) + stopped(5, "refused", "refused", "denied_column"), []),
        (traces("+" * 8) + stopped(5, "refused", "table not linked", "unlinked_table"), []),
        (traces("+" * 8 + "--", failure_kind="fan-out"), ["2 of 2 misses are in join fan-out"]),
        (traces("+" * 8) + stopped(5, "refused", "wrong table", "unlinked_table"), []),
        (traces("+" * 8 + "--", tags=("Join fan-out",)), ["join examples"]),
        (traces("--", trap="dialect_drift", calls=()), []),
        (traces("--", trap="dialect_drift", verdict=Verdict(False, "gold_error")), []),
    ],
)
def test_each_pattern_gets_its_advice_and_no_other(run, expected):
    advice = list(map(str, advise(iter(run))))
    assert len(advice) == len(expected)
    assert all(words in sentence for words, sentence in zip(expected, advice, strict=True))


@pytest.mark.parametrize("misses", [(4, 0, 1, 0), (3, 2, 3, 2), (0, 3, 0, 0), (0, 0, 5, 1)])
def test_an_external_system_gets_no_override_that_it_would_ignore(misses):
    spans = (Span("stage", "system", children=[call()]),)
    (sentence,) = map(str, advise(replace(one, spans=spans) for one in suite(*misses)))
    assert "assistant" in sentence and "=" not in sentence


def test_a_sweep_gets_each_piece_of_advice_once(tmp_path):
    misses = {"a": (3, 2, 3, 2), "b": (4, 0, 1, 0), "c": (2, 2, 2, 2)}
    runs = [
        store(tmp_path, name, [replace(t, id=str(at)) for at, t in enumerate(suite(*misses[name]))])
        for name in misses
    ]
    even, fan_out = advise_runs(runs)
    assert even.startswith("a, c: 18 of 80 answers are wrong") and fan_out.startswith("b: 4 of 5 misses")
