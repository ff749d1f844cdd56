"""Gives each wrong answer of a run its kind of error, its evidence and the stage that made it."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from harness.core.errors import DatabaseUnavailable
from harness.core.example import Example
from harness.core.schema import Schema
from harness.core.trace import Trace
from harness.database.guard.parsing import parse_query
from harness.scoring.attribution.diagnosis import Probe, diagnose, same_limited_order
from harness.scoring.attribution.kinds import Cause, without_result
from harness.scoring.attribution.stages import blame
from harness.scoring.execution import ExecutionScorer, Settings
from harness.scoring.scorer import Scorer

PROBE_TIMEOUT_S = 1.0
_MAY_BE_THE_METRICS = re.compile(r"\bdistinct\b|\border\s+by\b", re.IGNORECASE)
_METRIC_RULES = {
    "column_order": "The rows are right, but this metric wants the gold's order of columns.",
    "precision": "The numbers are equal but for their last digits, which this metric compares.",
    "types": "The numbers are equal, but this metric tells integers from reals.",
}
_TIE = "Rows tie in the gold's order, and the answer breaks the tie another way, which this metric fails."
_DISTINCT = (
    "As they are written, both queries give the same rows. The metric removes DISTINCT before it runs them."
)


@dataclass(frozen=True)
class Attributor:
    """Thread-safe. It may run a few short queries for each wrong answer, which change no verdict."""

    scorer: ExecutionScorer

    def __call__(self, trace: Trace, example: Example, schema: Schema) -> Trace:
        """Add the failure's kind, stage and evidence. `schema` is the whole one, before linking."""
        if trace.correct or not trace.verdict.scored:
            return trace
        stage, (kind, evidence) = blame(trace, example, schema, self._cause(trace, example, schema))
        return replace(trace, failure_stage=stage, failure_kind=kind, failure_evidence=evidence)

    def _cause(self, trace: Trace, example: Example, schema: Schema) -> Cause:
        stopped = without_result(trace, example)
        if stopped is None and trace.sql:
            probe = _prober(self._judge, example)
            return (
                self._of_the_metric(trace, example, schema)
                or diagnose(trace.sql, example.queries, schema, trace.verdict, probe).cause
            )
        assert stopped is not None
        last = trace.drafts[-1] if trace.drafts else None
        if stopped.kind == "invalid SQL" and last and last.sql and last.status == "error":
            # An engine's error, such as a misspelt enum, is better told by the difference that causes it.
            found = diagnose(last.sql, example.queries, schema, trace.verdict, _prober(self._judge, example))
            if found.proven:
                return Cause(found.cause.kind, f"{found.cause.sentence} {stopped.sentence}")
        return stopped

    def _of_the_metric(self, trace: Trace, example: Example, schema: Schema) -> Cause | None:
        """The cause, when a benchmark's metric fails an answer that means what the gold means."""
        conventions, sql, results = self._judge.conventions, trace.sql or "", trace.verdict.difference
        if not (conventions.official and example.queries and results) or results.kind == "column_count":
            return None
        rule, gold = _METRIC_RULES.get(results.kind), example.queries[0]
        if not (rule or _MAY_BE_THE_METRICS.search(f"{sql} {gold}")):
            return None
        if not _prober(self._by_meaning, example)(sql):
            # A tie inside the gold's subquery shows only when the answer's own ties are allowed for.
            reverse = _prober(self._by_meaning, replace(example, gold=(sql,)))
            return Cause("tie", _TIE) if same_limited_order(sql, gold, schema) and reverse(gold) else None
        as_run = replace(example, gold=self._judge.gold_queries(example))
        if not _prober(self._by_meaning, as_run)(conventions.answer_sql(sql)):
            return Cause("metric only", _DISTINCT)
        tree = parse_query(gold, schema.dialect)
        if rule or not (tree and (tree.args.get("order") or tree.args.get("limit"))):
            return Cause("metric only", rule or "The rows are right, but this metric compares their order.")
        return Cause("tie", _TIE)

    @cached_property
    def _judge(self) -> ExecutionScorer:
        scorer = Scorer("bird").open(self.scorer.dataset) if self.scorer.conventions.timed else self.scorer
        limits = replace(self.scorer.settings.answer_limits, timeout_s=PROBE_TIMEOUT_S)
        return scorer.under(Settings(limits, limits, ruinous_ratio=None, keep_rows=False))

    @cached_property
    def _by_meaning(self) -> ExecutionScorer:
        return Scorer("suite", PROBE_TIMEOUT_S, PROBE_TIMEOUT_S, keep_rows=False).open(self.scorer.dataset)


def _prober(judge: ExecutionScorer, example: Example) -> Probe:
    """A probe gives up after one timeout or outage, so that a slow warehouse is asked only once."""
    given_up = False

    def probe(sql: str | None) -> bool:
        nonlocal given_up
        if given_up or sql is None:
            return False
        try:
            (verdict,) = judge.candidates(example, [sql])
        except DatabaseUnavailable:
            given_up = True
            return False
        given_up = verdict.outcome in ("timeout", "gold_timeout", "gold_error")
        return verdict.correct

    return probe
