"""What a metric is, and the verdicts that all of them give."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Protocol

from harness.core.result import Result, Row
from harness.core.trace import Verdict
from harness.database.cells import to_json
from harness.scoring.columns import rows_fit
from harness.scoring.queries import QueryRunner

SHOWN_ROWS = 5
"""How many differing rows a verdict keeps of each side."""


class Metric(Protocol):
    @property
    def text_errors(self) -> str:
        """The codec error handler for text cells that are not UTF-8."""

    def gold_sql(self, sql: str) -> str:
        """The text that is run for a gold query."""

    def answer_sql(self, sql: str) -> str:
        """The text that is run for an answer."""

    def compare(self, gold: Result, answer: Result, runner: QueryRunner) -> Verdict:
        """Judge two whole results."""


def match(gold: Result) -> Verdict:
    return Verdict(True, "match" if gold.rows else "empty_match")


def mismatch(gold: Sequence[Row], answer: Sequence[Row], swaps_allowed: bool = True) -> Verdict:
    """Say how two results differ, without quoting a cell, and keep the first rows that do."""
    wanted, given = Counter(gold), Counter(answer)
    return Verdict(
        False,
        "mismatch",
        _reason(gold, answer, swaps_allowed),
        missing_rows=_first_rows(wanted - given),
        extra_rows=_first_rows(given - wanted),
    )


def _reason(gold: Sequence[Row], answer: Sequence[Row], swaps_allowed: bool) -> str:
    if gold and answer and len(gold[0]) != len(answer[0]):
        return f"column count: expected {len(gold[0])}, got {len(answer[0])}"
    if len(gold) == len(answer) and rows_fit(answer, gold):
        if swaps_allowed:
            return "row order: the right rows in another order"
        return "column order: the right columns in another order"
    wanted, given = list(set(gold)), list(set(answer))
    if len(wanted) == len(given) and rows_fit(given, wanted):
        if swaps_allowed:
            return f"duplicates: the right rows, repeated differently ({len(answer)} rows for {len(gold)})"
        return "column order: the right columns in another order"
    if len(gold) != len(answer):
        return f"row count: expected {len(gold)}, got {len(answer)}"
    return "values: as many rows and columns, with other values"


def _first_rows(rows: Counter[Row]) -> tuple[Row, ...]:
    return tuple(tuple(map(to_json, row)) for row in islice(rows.elements(), SHOWN_ROWS))
