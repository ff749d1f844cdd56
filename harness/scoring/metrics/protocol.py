"""What a metric is: one call that compares an answer's result with the gold's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar, runtime_checkable

from harness.core.example import Example
from harness.core.result import Result
from harness.core.schema import Dialect
from harness.core.verdict import Verdict
from harness.scoring.queries import QueryRunner

T = TypeVar("T")


@dataclass(frozen=True)
class Comparison:
    """Two whole results. Failed queries and missing answers never reach a metric."""

    example: Example
    gold: Result
    """Its `sql` is None when the example stores its result."""
    answer: Result
    runner: QueryRunner | None = None
    """Runs further queries on the database that gave the results."""
    alternative: int = 0
    """Which of the example's gold queries or stored results this is."""
    explain: bool = True
    """False lets a metric save the time of saying how the results differ."""
    scores: bool = True
    """False lets it save the time of scores other than right or wrong."""

    @property
    def dialect(self) -> Dialect:
        return self.runner.authority.dialect if self.runner else "sqlite"


class Metric(Protocol):
    """A frozen dataclass whose fields are its options. It is called from several threads."""

    def __call__(self, comparison: Comparison) -> Verdict: ...


def _unchanged(value: T) -> T:
    return value


@dataclass(frozen=True, kw_only=True)
class Conventions:
    """How a metric wants its queries run and its uncompared answers judged, where it is unusual."""

    official: bool = False
    """Whether a predictions file's SQL skips the guard on SQLite, as the evaluator would run any text."""
    text_errors: str = "backslashreplace"
    """The codec error handler for text cells that are not UTF-8."""
    uses_test_suite: bool = True
    """Whether an answer must be right on every file of a database's test suite."""
    timed: bool = False
    """Whether it gives `bird`'s verdicts and then times the queries, which needs a quiet machine."""
    declines: tuple[str, ...] = ()
    """Further `Result.code`s of an abstention that are right on an unanswerable question."""
    gold_sql: Callable[[str], str] = _unchanged
    answer_sql: Callable[[str], str] = _unchanged
    complete: Callable[[Verdict], Verdict] = _unchanged
    """Adds the metric's own scores to a verdict that was reached with no comparison."""


@runtime_checkable
class HasConventions(Protocol):
    @property
    def conventions(self) -> Conventions: ...


@runtime_checkable
class ChecksExamples(Protocol):
    def check(self, example: Example) -> None:
        """Raise `InputError` if the example's options cannot be used. Called before any query runs."""


def match(gold: Result) -> Verdict:
    """The verdict on a right answer."""
    return Verdict(True, "match" if gold.rows else "empty_match")
