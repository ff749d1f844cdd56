"""Flags gold whose rows depend on how the engine breaks ties, or sorts NULL or digits."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.core.result import Result
from harness.scoring.audit.flags import Flag
from harness.scoring.metrics.clauses import Clauses, SortKey
from harness.scoring.metrics.ties import rank, tie_probes
from harness.scoring.queries import QueryRunner, is_whole

KEYS_READ = 2_000
"""How many sort keys past the result's own are read."""

_NUMBER = re.compile(r"\s*-?\d+(?:\.\d+)?\s*")


def order_flags(clauses: Clauses, result: Result, runner: QueryRunner) -> Iterator[Flag]:
    """A probe that the engine rejects, such as one that sorts JSON, flags nothing."""
    if clauses.offset is None or not result.rows:
        return
    window = range(clauses.offset, clauses.offset + len(result.rows))
    if clauses.paged and _cuts_tie(clauses, result, window, runner):
        yield Flag("limit_cuts_tie", "LIMIT keeps some of several tied rows. Add a key that breaks the tie.")
    key = clauses.keys[0] if clauses.keys else None
    keys = _sort_keys(clauses, key, result, runner) if key else []
    if not key or not keys:
        return
    if clauses.paged and not key.places_nulls and keys[0] is None and keys[window.start :][:1] == [None]:
        yield Flag("null_sorts_first", "LIMIT keeps a row only because NULL sorts first. Filter NULL out.")
    if _digits_missorted(keys, window, key.descending):
        yield Flag("digits_sort_as_text", "The sort key is digits in text, where '9' follows '10'. Cast it.")


def _cuts_tie(clauses: Clauses, result: Result, window: range, runner: QueryRunner) -> bool:
    probes = runner.run(tie_probes(clauses, result, runner.authority.dialect))
    ranking = rank(probes[0].rows, probes[1].rows, window) if all(map(is_whole, probes)) else None
    return bool(ranking and ranking.cuts_tie)


def _sort_keys(clauses: Clauses, key: SortKey, result: Result, runner: QueryRunner) -> list[object]:
    """The values of the first sort key, in the query's order from its first row on."""
    body, end, column = clauses.body, clauses.select_end, key.position(result.columns)
    if column is None:
        if end is None:
            return []
        column, body = len(result.columns), f"{body[:end]}, {key.expression}{body[end:]}"
    limit = (clauses.offset or 0) + len(result.rows) + KEYS_READ
    limits = replace(runner.gold_limits, max_rows=limit)
    (probe,) = runner.run([f"{body} ORDER BY {clauses.order} LIMIT {limit}"], limits)
    return [row[column] for row in probe.rows if column < len(row)]


def _digits_missorted(keys: Sequence[object], window: range, descending: bool) -> bool:
    known = [key for key in keys if key is not None]
    numbers = [float(key) for key in known if isinstance(key, str) and _NUMBER.fullmatch(key)]
    if len(numbers) < len(known):
        return False
    shown = slice(window.start, window.stop)
    return numbers[shown] != sorted(numbers, reverse=descending)[shown]
