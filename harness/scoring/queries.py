"""Runs gold queries and answers for the scorer: each text once, and both on the same data."""

import threading
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from cachetools import LRUCache

from harness.core.errors import DatabaseUnavailable
from harness.core.result import Result
from harness.database.authority import DatabaseAuthority
from harness.database.engines.engine import Engine
from harness.database.settings import Limits
from harness.scoring.programs import WORTH_COMPILING_MS, program
from harness.scoring.volatile import is_volatile

CACHE_BYTES = 200 * 2**20
BATCHED_BYTES = 4 * 2**20
"""In a batch an answer is cut here, and fetched whole only while it is compared, to bound memory."""
_CUT_IN_BATCH = "cut_in_batch"


def is_whole(result: Result) -> bool:
    return result.ok and not result.truncated


class GoldCache:
    """The most recently used gold results, within a bound on memory. It also reads those of `parent`."""

    def __init__(self, parent: "GoldCache | None" = None) -> None:
        self._lock, self._parent = threading.Lock(), parent
        self._results: LRUCache[tuple[str, str], Result] = LRUCache(CACHE_BYTES, _rough_bytes)

    def get(self, key: tuple[str, str]) -> Result | None:
        with self._lock:
            return self._results.get(key) or (self._parent.get(key) if self._parent else None)

    def put(self, key: tuple[str, str], result: Result) -> None:
        if _rough_bytes(result) <= CACHE_BYTES // 4:
            with self._lock:
                self._results[key] = result


def _rough_bytes(result: Result) -> int:
    sample = result.rows[:: len(result.rows) // 16 + 1]
    per_row = 60 + 40 * len(result.columns) + len(repr(sample)) // max(len(sample), 1)
    return 600 + len(result.sql or "") + per_row * len(result.rows)


@dataclass(frozen=True)
class QueryRunner:
    """For one database file or server."""

    authority: DatabaseAuthority
    gold_limits: Limits
    answer_limits: Limits
    text_errors: str
    cache: GoldCache
    opened_at: Hashable
    """The file's stamp from before any answer ran."""
    shares_programs: bool = False
    """Whether queries that compile alike may share one result. They then share its column names too."""

    @property
    def engine(self) -> Engine:
        return self.authority.location.engine

    @property
    def changing(self) -> bool:
        """Whether an earlier result may be out of date: on a server, or once the file has been written."""
        return self.authority.live or self.authority.location.stamp() != self.opened_at

    @property
    def lists_programs(self) -> bool:
        return self.shares_programs and self.engine.explains_bytecode

    def programs(self, queries: Iterable[str]) -> dict[str, Hashable]:
        """For each text, a key that only texts with the same rows share."""
        texts = list(dict.fromkeys(queries))
        listings = self.run([f"EXPLAIN {sql}" for sql in texts], self.answer_limits)
        return dict(zip(texts, map(program, texts, listings), strict=True))

    def run(self, queries: Sequence[str], limits: Limits | None = None) -> list[Result]:
        """In one snapshot, by default under the gold's limits. An outage is raised, never scored."""
        if not queries:
            return []
        limits = limits or self.gold_limits
        results = self.authority.execute_unguarded(queries, limits, self.text_errors)
        if any(result.code == "worker_died" for result in results):
            # Only a second death is put down to the query.
            results = self.authority.execute_unguarded(queries, limits, self.text_errors)
        for result in results:
            if result.code == "connection":
                raise DatabaseUnavailable(result.reason)
        return list(map(hashable, results)) if self.engine.nested_cells else results

    def gold(self, queries: Iterable[str]) -> dict[str, Result]:
        """Run these, and cache the results unless the data is changing or the query is volatile."""
        if self.changing:
            return self._by_text(list(dict.fromkeys(queries)))
        return self._cached_gold(queries)

    def _cached_gold(self, queries: Iterable[str]) -> dict[str, Result]:
        address = self.authority.location.address
        known = {sql: self.cache.get((address, sql)) for sql in queries}
        fresh = self._by_text([sql for sql, result in known.items() if result is None])
        for sql, result in fresh.items():
            if not is_volatile(sql):
                self.cache.put((address, sql), result)
        return {sql: result or fresh[sql] for sql, result in known.items()}

    def both(
        self, gold: Iterable[str], answers: Iterable[str], ran: Iterable[Result] = ()
    ) -> tuple[Mapping[str, Result], Mapping[str, Result]]:
        """Gold results and answers by text, from the same data. `ran` holds answers that have run here."""
        gold, answers = list(dict.fromkeys(gold)), list(dict.fromkeys(answers))
        if not self.changing:
            results = self._apart(gold, answers, ran)
            if not self.changing:
                return results
        return self._together(gold, answers)

    def whole(self, golds: list[Result], answer: Result) -> tuple[list[Result], Result]:
        """The same results, with an answer that its batch cut short run again alone."""
        if not answer.truncated or answer.code != _CUT_IN_BATCH:
            return golds, answer
        sql = answer.sql or ""
        (answer,) = self.run([sql], self.answer_limits)
        if not self.changing:
            return golds, answer
        fresh, answers = self._together([gold.sql for gold in golds if gold.sql], [sql])
        return [fresh.get(gold.sql or "", gold) for gold in golds], answers[sql]

    def _apart(
        self, gold: list[str], answers: list[str], ran: Iterable[Result]
    ) -> tuple[dict[str, Result], dict[str, Result]]:
        golds = self._cached_gold(gold)
        known = {sql: result for sql, result in golds.items() if self._in_time(result).ok}
        for result in ran:
            if result.sql in answers and result.sql not in known and self._reusable(result):
                known[result.sql] = hashable(result) if self.engine.nested_cells else result
        twins = self._twins([sql for sql in answers if sql not in known], known)
        rest = [sql for sql in dict.fromkeys(twins.values()) if sql not in known]
        if len(rest) == 1:
            known |= self._by_text(rest, self.answer_limits)
        elif rest:
            batch = self._by_text(rest, replace(self.answer_limits, max_bytes=BATCHED_BYTES))
            known |= {sql: replace(r, code=_CUT_IN_BATCH) if r.truncated else r for sql, r in batch.items()}
        return golds, known | {
            sql: replace(known[twin], sql=sql) for sql, twin in twins.items() if twin != sql
        }

    def _twins(self, answers: list[str], known: Mapping[str, Result]) -> dict[str, str]:
        """For each answer, the first text that is sure to give its rows: often itself."""
        slow = any(result.elapsed_ms > WORTH_COMPILING_MS for result in known.values())
        if not (answers and slow and self.lists_programs):
            return {sql: sql for sql in answers}
        keys = self.programs([*known, *answers])
        first = {key: sql for sql, key in reversed(keys.items())}
        return {sql: first[keys[sql]] for sql in answers}

    def _together(self, gold: list[str], answers: list[str]) -> tuple[dict[str, Result], dict[str, Result]]:
        slowest = max(self.gold_limits, self.answer_limits, key=lambda limits: limits.timeout_s)
        results = self._by_text(list(dict.fromkeys(gold + answers)), slowest)
        return (
            {sql: self._in_time(results[sql], self.gold_limits) for sql in gold},
            {sql: self._in_time(results[sql]) for sql in answers},
        )

    def _by_text(self, queries: list[str], limits: Limits | None = None) -> dict[str, Result]:
        return dict(zip(queries, self.run(queries, limits), strict=True))

    def _in_time(self, result: Result, limits: Limits | None = None) -> Result:
        late = result.elapsed_ms > (limits or self.answer_limits).timeout_s * 1000
        return Result("timeout", result.sql, code="timeout") if late else result

    def _reusable(self, ran: Result) -> bool:
        if ran.truncated or is_volatile(ran.sql or ""):
            return False
        # A solver's result escapes undecodable bytes, where Spider's evaluator drops them.
        return self.text_errors == "backslashreplace" or not any(
            type(cell) is str and "\\x" in cell for row in ran.rows for cell in row
        )


def hashable(result: Result) -> Result:
    """Arrays, structs and JSON come as lists and dicts, which no set can hold."""
    try:
        hash(tuple(result.rows))
    except TypeError:
        return replace(result, rows=[tuple(map(_frozen, row)) for row in result.rows])
    return result


def _frozen(cell: object) -> object:
    if isinstance(cell, dict):
        return tuple((key, _frozen(cell[key])) for key in sorted(cell, key=repr))
    return tuple(map(_frozen, cell)) if isinstance(cell, list | tuple) else cell
