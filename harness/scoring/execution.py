"""Runs answers beside their gold and gives each a verdict, one example at a time or in batches."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache
from multiprocessing.pool import ThreadPool
from typing import Any, NamedTuple, TypeVar

from harness.core.errors import DatabaseUnavailable
from harness.core.example import Example, GoldResults, GoldTable, NoGold
from harness.core.result import Result
from harness.core.verdict import Verdict
from harness.database.authority import DatabaseAuthority
from harness.database.location import locate
from harness.database.settings import Limits
from harness.datasets.dataset import Dataset
from harness.scoring.metrics.protocol import Comparison, Conventions, HasConventions, Metric
from harness.scoring.programs import DEFINITIONS, compile_alike
from harness.scoring.queries import GoldCache, QueryRunner, hashable, is_whole

T = TypeVar("T")

BATCH = 16
"""The most examples in a round trip."""
MIN_BATCHES = 128
"""A small job gets smaller batches, so that its few slow queries do not queue on one core."""
SUITE_SCALE = 8
"""Batches are this much larger on test suites, since each batch opens dozens of small files."""
DECLINED = "abstained"
"""The `Result.code` of an abstention that was chosen. Any other code marks a stage that failed."""

Answer = str | Result
"""SQL to run, or a solver's result."""


@dataclass(frozen=True)
class Settings:
    gold_limits: Limits
    answer_limits: Limits
    ruinous_ratio: float | None
    keep_rows: bool


class _Case(NamedTuple):
    """An answer to an example: the text that is run for it or, if there is none, its verdict."""

    id: str
    sql: str | None
    ended: Verdict | None = None


class ExecutionScorer:
    """Scores answers to one dataset's examples. It is thread-safe, and is made by `Scorer.open`."""

    def __init__(self, dataset: Dataset, metric: Metric, settings: Settings) -> None:
        self.dataset, self.metric, self.settings = dataset, metric, settings
        self.conventions = metric.conventions if isinstance(metric, HasConventions) else Conventions()
        self.runners = cache(self._runners)
        self._suite_compiles_alike = cache(self._compiles_alike)
        self._cache = GoldCache()
        self._stamps = {name: locate(source.location).stamp() for name, source in dataset.databases.items()}

    def __call__(self, example: Example, result: Result) -> Verdict:
        """Judge a solver's answer, which is run again only if the metric would see other rows."""
        return self.candidates(example, [result])[0]

    def candidates(self, example: Example, answers: Sequence[Answer]) -> list[Verdict]:
        """Judge several answers to one example. The gold, and each distinct query, runs at most once."""
        ran = [answer for answer in answers if isinstance(answer, Result)]
        for result in ran:
            if result.code == "connection":
                raise DatabaseUnavailable(result.reason)
        cases = [self._case(example, self._guarded(example, a) if isinstance(a, str) else a) for a in answers]
        verdicts = self._judge([example], cases, [result for result in ran if result.ok])
        return [verdicts[case] for case in cases]

    def score(self, answers: Iterable[tuple[Example, Answer]]) -> list[Verdict]:
        """Judge answers that have not run yet, and return their verdicts in the order given."""
        examples: dict[str, Example] = {}
        cases: dict[str, list[_Case]] = {}
        order = []
        for example, answer in answers:
            examples[example.id] = example
            order.append(self._case(example, self._guarded(example, answer)))
            cases.setdefault(example.id, []).append(order[-1])
        verdicts = in_batches(
            lambda batch: self._judge(batch, [case for one in batch for case in cases[one.id]]),
            examples.values(),
            scale=SUITE_SCALE if any(len(self.runners(name)) > 1 for name in self.dataset.databases) else 1,
        )
        return [verdicts[case] for case in order]

    def under(self, settings: Settings) -> "ExecutionScorer":
        """The same scorer with other settings. It reads this one's gold results, and keeps its own apart."""
        other = copy(self)
        other.settings, other.runners, other._cache = settings, cache(other._runners), GoldCache(self._cache)
        return other

    def gold_queries(self, example: Example) -> tuple[str, ...]:
        """The example's gold queries as the metric runs them."""
        return tuple(map(self.conventions.gold_sql, example.queries))

    def needs_guard(self, runner: QueryRunner) -> bool:
        """Answers pass the guard, unless an official evaluator would run them and no policy applies."""
        as_official = self.conventions.official and runner.engine.official_evaluators
        return not as_official or runner.authority.policy.restricts

    def _runners(self, database: str) -> list[QueryRunner]:
        """One for the database itself, and then one for each other file of its test suite."""
        source, settings = self.dataset.databases[database], self.settings
        stamps = {self.dataset.authority(database): self._stamps[database]}
        for path in source.variants if self.conventions.uses_test_suite else ():
            if path != source.location:
                variant = DatabaseAuthority(path)
                stamps[variant] = variant.location.stamp()
        shared = settings.gold_limits, settings.answer_limits, self.conventions.text_errors, self._cache
        return [QueryRunner(one, *shared, stamp, self.conventions.official) for one, stamp in stamps.items()]

    def _compiles_alike(self, database: str) -> bool:
        """Whether it is a test suite on whose first file a query's program is its program on all."""
        runners = self.runners(database)
        if len(runners) == 1 or not all(runner.lists_programs for runner in runners):
            return False
        return compile_alike([runner.run([DEFINITIONS])[0] for runner in runners])

    def _guarded(self, example: Example, answer: Answer) -> Answer:
        sql = answer if isinstance(answer, str) else answer.sql
        runner = self.runners(example.question.database)[0]
        if not sql or not self.needs_guard(runner):
            return answer
        decision = runner.authority.validate(sql)
        if decision.code == "connection":
            raise DatabaseUnavailable(decision.reason)
        was_to_run = isinstance(answer, str) or answer.status in ("ok", "error", "timeout")
        return decision if was_to_run and not decision.ok else answer

    def _case(self, example: Example, answer: Answer) -> _Case:
        if example.gold is NoGold.UNKNOWN:
            return _Case(example.id, None, Verdict(False, "no_gold"))
        if example.gold is NoGold.UNANSWERABLE:
            return _Case(
                example.id, None, _unanswerable(answer, (None, DECLINED, *self.conventions.declines))
            )
        if isinstance(answer, str):
            return _Case(example.id, self.conventions.answer_sql(answer))
        if answer.sql and answer.status in ("ok", "error", "timeout"):
            sql = self.conventions.answer_sql(answer.sql)
            if answer.ok or sql != answer.sql:
                return _Case(example.id, sql)
        return _Case(example.id, None, self._failed(answer))

    def _judge(
        self, batch: Sequence[Example], cases: Iterable[_Case], ran: Sequence[Result] = ()
    ) -> dict[_Case, Verdict]:
        """An answer must be right on every file, and is run no further once that is settled either way."""
        examples = {example.id: example for example in batch}
        queries = {example.id: self.gold_queries(example) for example in batch}
        verdicts: dict[_Case, Verdict] = {}
        pending = list(dict.fromkeys(cases))
        database = batch[0].question.database
        proven = self._with_gold_program(database, pending, queries)
        for runner in self.runners(database):
            golds, answers = runner.both(
                (sql for case in pending for sql in queries[case.id]),
                (case.sql for case in pending if case.sql is not None),
                ran,
            )
            for case in pending:
                example = examples[case.id]
                results = [golds[sql] for sql in queries[case.id]] or _stored(example)
                answer = case.ended or answers[case.sql or ""]
                verdict = self._verdict(example, results, answer, runner)
                if case not in verdicts or not verdict.correct or verdicts[case].outcome == "empty_match":
                    verdicts[case] = verdict
            right = (case for case in pending if verdicts[case].correct and queries[case.id])
            pending = [case for case in right if case not in proven or verdicts[case].outcome != "match"]
            ran = ()
            if not pending:
                break
        return verdicts

    def _with_gold_program(
        self, database: str, cases: Sequence[_Case], golds: Mapping[str, Sequence[str]]
    ) -> set[_Case]:
        """The answers that compile to a gold query's program, so that no file of the suite can fail them."""
        if not self._suite_compiles_alike(database):
            return set()
        pairs = [(case, case.sql, gold) for case in cases if case.sql for gold in golds[case.id]]
        keys = self.runners(database)[0].programs(sql for _, *both in pairs for sql in both)
        return {case for case, answer, gold in pairs if keys[answer] == keys[gold]}

    def _verdict(
        self, example: Example, golds: list[Result], answer: Result | Verdict, runner: QueryRunner
    ) -> Verdict:
        """An answer is right if it matches any gold. If one of them fails, no answer can be called wrong."""
        if isinstance(answer, Result) and any(map(is_whole, golds)):
            golds, answer = runner.whole(golds, answer)
            is_result = is_whole(answer) and answer.columns
            answer = self._compared(example, golds, answer, runner) if is_result else self._failed(answer)
        broken = next((gold for gold in golds if not is_whole(gold)), None)
        if isinstance(answer, Verdict) and (answer.correct or broken is None):
            return answer
        assert broken is not None
        return self._gold_failed(broken)

    def _compared(
        self, example: Example, golds: list[Result], answer: Result, runner: QueryRunner
    ) -> Verdict:
        """The verdict by the gold that the answer matches most closely, or else by the first."""
        found = []
        for at, gold in enumerate(golds):
            if is_whole(gold):
                found.append((verdict := self.metric(Comparison(example, gold, answer, runner, at)), gold))
                if verdict.correct and not verdict.allowances:
                    break
        if not found:
            return self._gold_failed(golds[0])
        verdict, gold = min(found, key=lambda pair: (not pair[0].correct, len(pair[0].allowances)))
        if verdict.correct:
            return self._with_cost(verdict, gold, answer, runner)
        # The gold runs unguarded, so its rows may hold what the policy denies.
        denied = runner.authority.policy.restricts and gold.sql and not runner.authority.validate(gold.sql).ok
        return verdict if self.settings.keep_rows and not denied else verdict.without_rows()

    def _with_cost(self, verdict: Verdict, gold: Result, answer: Result, runner: QueryRunner) -> Verdict:
        if self.settings.ruinous_ratio is None or gold.sql in (None, answer.sql):
            return verdict
        base, cost = (runner.authority.estimate(result.sql or "") for result in (gold, answer))
        if base is None or cost is None or cost <= self.settings.ruinous_ratio * max(base, 1):
            return verdict
        return replace(verdict, ruinous=f"its plan costs {cost / max(base, 1):,.0f} times the gold's")

    # An engine's message may quote a cell, and verdicts are published, so these name only its code.

    def _failed(self, answer: Result) -> Verdict:
        if answer.truncated:
            verdict = Verdict(False, "truncated", "the result is larger than scorer.max_result_mb")
        elif answer.status == "timeout":
            verdict = Verdict(False, "timeout", "the query passed its time limit")
        elif answer.sql and answer.status in ("error", "refused"):
            how = "failed" if answer.status == "error" else "was refused"
            verdict = Verdict(False, "error", f"the query {how} ({answer.code})")
        else:
            verdict = Verdict(False, "no_answer", "no query was given")
        return self.conventions.complete(verdict)

    def _gold_failed(self, gold: Result) -> Verdict:
        if gold.status == "timeout":
            verdict = Verdict(False, "gold_timeout", "the gold query passed scorer.gold_timeout_s")
        else:
            cause = "its result is larger than scorer.max_result_mb" if gold.truncated else gold.code
            verdict = Verdict(False, "gold_error", f"the gold query failed ({cause})")
        return self.conventions.complete(verdict)


def _stored(example: Example) -> list[Result]:
    return list(map(_as_result, example.gold.tables)) if isinstance(example.gold, GoldResults) else []


def _as_result(table: GoldTable) -> Result:
    unnamed = ("",) * len(table.rows[0]) if table.rows else ()
    return hashable(Result("ok", None, table.columns or unnamed, list(table.rows)))


def _unanswerable(answer: Answer, declines: Sequence[str | None]) -> Verdict:
    if isinstance(answer, Result):
        if answer.status == "no_query" or (answer.status == "abstained" and answer.code in declines):
            return Verdict(True, "match")
        if not answer.sql:
            return Verdict(False, "no_answer", "no query was given, but the question was not declined")
    return Verdict(False, "mismatch", "unanswerable: a query was given where the database has no answer")


def in_batches(
    work: Callable[[Sequence[Example]], Mapping[Any, T]], examples: Iterable[Example], scale: int = 1
) -> dict[Any, T]:
    """Call `work` on small batches of one database each, in threads, and merge what it returns."""
    # Unlike an executor's, this pool's threads do not hold up Ctrl-C until their queries end.
    with ThreadPool(os.cpu_count()) as pool:
        parts = pool.imap_unordered(work, list(_batches(examples, scale)))
        merged = {key: value for part in parts for key, value in part.items()}
    pool.join()
    return merged


def _batches(examples: Iterable[Example], scale: int) -> Iterator[list[Example]]:
    by_database: dict[str, list[Example]] = {}
    for example in examples:
        by_database.setdefault(example.question.database, []).append(example)
    size = scale * min(BATCH, sum(map(len, by_database.values())) // MIN_BATCHES + 1)
    for group in by_database.values():
        for start in range(0, len(group), size):
            yield group[start : start + size]
