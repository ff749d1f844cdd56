"""Finds which rows of a sorted result tie, and so may come in any order.

Unless the result shows its own sort keys, the engine decides. The query runs twice more, with every output
column added to its ORDER BY: once ascending, once descending. That reverses each run of tied rows and moves
nothing else, so a run ends exactly where the two results have so far held the same rows. No sort key has to
be resolved, and aliases, collations, DISTINCT and set operations need no rules of ours.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from operator import itemgetter

from harness.core.result import Result, Row
from harness.core.schema import Dialect
from harness.database.engines.registry import engine
from harness.scoring.metrics.clauses import Clauses, SortKey, outer_clauses
from harness.scoring.metrics.protocol import Comparison
from harness.scoring.metrics.values import plain_rows
from harness.scoring.queries import QueryRunner, is_whole

TIED_ROWS = 10_000
"""How far past a LIMIT a tie is followed, from each of its ends."""


@dataclass(frozen=True)
class Ranking:
    places: list[int]
    """For each row of the result, a label of its run of ties."""
    pool: Sequence[Row]
    """Every row of those runs, including those that LIMIT or OFFSET cut off."""
    pool_places: list[int]

    @property
    def cuts_tie(self) -> bool:
        return len(self.pool) > len(self.places)


@dataclass(frozen=True)
class Ties:
    ranking: Ranking
    answer: Result
    """The answer on the data that was ranked: it is run again where the data may have changed."""


def gold_clauses(comparison: Comparison) -> Clauses | None:
    """The gold's outer ORDER BY and LIMIT, or None if the gold is a stored result."""
    if not (sql := comparison.gold.sql):
        return None
    if clauses := outer_clauses(sql, comparison.dialect):
        return clauses
    # If a text that cannot be read seems to sort, its rows are compared one by one.
    keys = (SortKey("", "", None, False, False),) if "order by" in " ".join(sql.lower().split()) else ()
    return Clauses(sql, sql, keys, False, None, None)


def find_ties(comparison: Comparison, clauses: Clauses) -> Ties | None:
    """Rank the gold's rows under these clauses. None if the engine cannot extend their order."""
    gold, answer, runner = comparison.gold, comparison.answer, comparison.runner
    if places := _places_by_shown_keys(clauses, gold):
        return Ties(Ranking(places, gold.rows, places), answer)
    probes = tie_probes(clauses, gold, comparison.dialect, beyond=TIED_ROWS)
    if not probes or not runner:
        return None
    sides = [] if runner.changing else [_probe(runner, sql, gold) for sql in probes]
    if runner.changing:
        *results, gold, answer = runner.run([*probes, clauses.sql, answer.sql or ""])
        sides = [plain_rows(one.rows) if all(map(is_whole, (one, gold, answer))) else [] for one in results]
    first = clauses.offset or 0
    ranking = rank(sides[0], sides[1], range(first, first + len(gold.rows))) if gold.rows else None
    if ranking and not clauses.paged and gold is comparison.gold:
        ranking = Ranking(ranking.places, gold.rows, ranking.places)
    return Ties(ranking, answer) if ranking else None


def _probe(runner: QueryRunner, sql: str, gold: Result) -> Sequence[Row]:
    """A probe's rows. They share the gold's where they can, since a large result would not fit four times."""
    result = runner.gold([sql])[sql]
    shared = dict(zip(gold.rows, gold.rows, strict=True))
    return plain_rows(list(map(shared.get, result.rows, result.rows))) if is_whole(result) else []


def _places_by_shown_keys(clauses: Clauses, gold: Result) -> list[int] | None:
    """Label rows by their sort keys, if none is cut off, each key is shown, and no collation can matter."""
    shown = [at for key in clauses.keys if (at := key.position(gold.columns)) is not None]
    if clauses.paged or not shown or len(shown) < len(clauses.keys):
        return None
    for at in shown:
        cells = set(map(itemgetter(at), gold.rows))
        texts = list(filter(str.__instancecheck__, cells))
        if any(cell != cell for cell in cells) or not all(map(str.isascii, texts)):
            return None
        if len(set(map(str.lower, map(str.rstrip, texts)))) < len(texts):
            return None
    labels: dict[object, int] = {}
    return list(map(labels.setdefault, map(itemgetter(*shown), gold.rows), count()))


def tie_probes(clauses: Clauses, result: Result, dialect: Dialect, beyond: int = 0) -> list[str]:
    """The two queries, reading `beyond` rows past the result's last. None if the offset is unknown."""
    if clauses.offset is None:
        return []
    limit = f" LIMIT {clauses.offset + len(result.rows) + beyond}" if clauses.paged else ""
    probes = []
    for breaker in engine(dialect).tie_breakers:
        breakers = [breaker.format(n) for n in range(1, len(result.columns) + 1)]
        probes.append(f"{clauses.body} ORDER BY {', '.join(filter(None, [clauses.order, *breakers]))}{limit}")
    return probes


def rank(rising: Sequence[Row], falling: Sequence[Row], window: range) -> Ranking | None:
    """The runs of ties that reach into `window`, the result's positions. None if the probes disagree.

    >>> rank([("a",), ("b",), ("c",)], [("b",), ("a",), ("c",)], range(1))
    Ranking(places=[0], pool=[('a',), ('b',)], pool_places=[0, 0])
    """
    if len(rising) != len(falling) or len(rising) < window.stop:
        return None
    places: list[int] = []
    pool: list[Row] = []
    pool_places: list[int] = []
    owed: dict[Row, int] = {}
    start = 0
    for end, up, down in zip(count(1), rising, falling, strict=False):
        if up != down:
            for row, change in ((up, 1), (down, -1)):
                if balance := owed.pop(row, 0) + change:
                    owed[row] = balance
        if owed and end < len(rising):
            continue
        if (shown := min(end, window.stop) - max(start, window.start)) > 0:
            tied = rising[start:end]
            if owed:  # A run that outlasts the probes is known from both of its ends.
                tied = list((Counter(tied) | Counter(falling[start:end])).elements())
            places += [start] * shown
            pool += tied
            pool_places += [start] * len(tied)
        if end >= window.stop:
            break
        start = end
    return Ranking(places, pool, pool_places)
