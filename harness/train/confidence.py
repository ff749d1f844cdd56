"""`train confidence`: fit the distilled parser's reranker, confidence and threshold on unseen databases."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from statistics import fmean

from harness.core.errors import InputError
from harness.core.example import Example
from harness.core.hashing import file_digest
from harness.core.schema import Schema
from harness.datasets.dataset import Dataset
from harness.datasets.source import DatasetSource
from harness.datasets.training import is_validation
from harness.distilled.ranking.calibration import Calibration
from harness.intent.lift import Unliftable, lift
from harness.intent.names import find_column
from harness.runs.session import Session
from harness.scoring.scorer import Scorer
from harness.scoring.statistics import wilson
from harness.stages.distilled import DistilledParser
from harness.train.confidence_fit import (
    NEVER,
    UNFITTED,
    Judged,
    Models,
    cross_validate,
    fit,
    threshold_for,
)

_UNANSWERABLE_EVERY = 8
"""One question in this many is asked again of a schema that lacks a column which it needs."""
_FEW_DATABASES = 5

_log = logging.getLogger(__name__)
Outcomes = Sequence[tuple[float, bool]]


@dataclass(frozen=True)
class TrainConfidence:
    dataset: DatasetSource
    """A suite, which is used whole, or a benchmark's training file, of which the validation databases are."""
    parser: DistilledParser
    also: tuple[Path, ...] = ()
    """More files of either kind."""
    precision: float = 0.93
    from_scratch: bool = False
    """Otherwise the fit is held near the parser's calibration, so that a small suite adjusts it gently."""

    def __post_init__(self) -> None:
        if not 0 < self.precision < 1:
            raise InputError(f"precision is {self.precision}. Give a number between 0 and 1, such as 0.9.")

    def __call__(self, session: Session) -> Mapping[str, object]:
        sources = (self.dataset, *(DatasetSource(path, skip_missing=True) for path in self.also))
        datasets = [_held_out(source.load()) for source in sources]
        asked = [list(self.judged(dataset)) for dataset in datasets]
        questions = [one for group in asked for one in group if one.right]
        impossible = [one for dataset in datasets for one in self.unanswerable(dataset) if one.right]
        if not questions:
            raise InputError(
                "The parser found no query for any of these questions, so there is nothing to fit."
            )
        old = None if self.from_scratch else self.parser.calibrated
        prior = Models(old.ranking, old.confidence) if old else UNFITTED
        outcomes = cross_validate([*questions, *impossible], prior)
        # Files of the first one's kind set the threshold, so that easy suites do not lower a benchmark's.
        counted = [
            d.benchmark == datasets[0].benchmark
            for d, group in zip(datasets, asked, strict=True)
            for one in group
            if one.right
        ]
        threshold = round(threshold_for(list(compress(outcomes, counted)), self.precision), 4)
        if threshold == NEVER:
            _log.warning("No threshold shows that precision on these questions, so every one will escalate.")

        models = fit([*questions, *impossible], prior)
        dialects = sorted({one.authority(name).dialect for one in datasets for name in _by_database(one)})
        path = session.output_dir / "parser" / "calibration.json"
        weights = file_digest(self.parser.weights)
        Calibration(
            weights, models.ranking, models.confidence, threshold, self.precision, tuple(dialects)
        ).save(path)

        figures: dict[str, object] = {"calibration": str(path), "threshold": threshold}
        remaining = iter(outcomes)
        for number, (dataset, group) in enumerate(zip(datasets, asked, strict=True)):
            own = [next(remaining) if one.right else (0.0, False) for one in group]
            figures[dataset.name if dataset.name not in figures else f"{dataset.name}_{number}"] = _figures(
                group, own, threshold
            )
        if impossible:
            figures["unanswerable_answered"] = fmean(confidence >= threshold for confidence, _ in remaining)
        return figures

    def judged(self, dataset: Dataset) -> Iterator[Judged]:
        judge = Scorer().open(dataset)
        by_database = len({example.question.database for example in dataset.examples}) >= _FEW_DATABASES
        for name, examples in _by_database(dataset).items():
            _log.info("Parsing %d questions on %s.", len(examples), name)
            with dataset.authority(name) as authority:
                proposals = [
                    self.parser.proposer(e.question, authority.schema(), authority, dataset.benchmark)
                    for e in examples
                ]
            answers = [
                (e, one.sql) for e, found in zip(examples, proposals, strict=True) for one in found.candidates
            ]
            verdicts = iter(judge.score(answers))
            for example, proposal in zip(examples, proposals, strict=True):
                right = tuple(next(verdicts).correct for _ in proposal.candidates)
                yield Judged(proposal, right, name if by_database or dataset.benchmark else example.id)

    def unanswerable(self, dataset: Dataset) -> Iterator[Judged]:
        """Benchmarks have no question that cannot be answered, so some are made: no candidate is right."""
        if not dataset.benchmark:
            return
        for name, examples in _by_database(dataset).items():
            with dataset.authority(name) as authority:
                for example in examples[::_UNANSWERABLE_EVERY]:
                    if schema := _without_its_column(example, authority.schema()):
                        proposal = self.parser.proposer(example.question, schema, authority, benchmark=True)
                        yield Judged(proposal, (False,) * len(proposal.candidates), name)


def _without_its_column(example: Example, schema: Schema) -> Schema | None:
    """The schema less the first column that the gold query reads, keys aside."""
    try:
        graph = lift(example.queries[0], schema, example.question).graph
    except Unliftable:
        return None
    for name in (node.candidates[0] for node in graph.nodes if node.op == "column"):
        if found := find_column(name, schema):
            table, column = found
            keys = {*table.primary_key, *(key for foreign in table.foreign_keys for key in foreign.columns)}
            if column.name not in keys:
                cut = replace(table, columns=tuple(other for other in table.columns if other is not column))
                return replace(schema, tables=tuple(cut if one is table else one for one in schema.tables))
    return None


def _held_out(dataset: Dataset) -> Dataset:
    if not dataset.benchmark:
        return dataset
    examples = tuple(example for example in dataset.examples if is_validation(example.question.database))
    if not examples:
        message = (
            "it has none of the validation databases. Give a training file or a suite, never a dev file."
        )
        raise InputError(message, dataset.path)
    return replace(dataset, examples=examples)


def _by_database(dataset: Dataset) -> dict[str, list[Example]]:
    groups: dict[str, list[Example]] = {}
    for example in dataset.examples:
        groups.setdefault(example.question.database, []).append(example)
    return groups


def _figures(questions: Sequence[Judged], outcomes: Outcomes, threshold: float) -> dict[str, float]:
    """All but the first three are cross-validated."""
    figures = {
        "n": len(questions),
        "first_in_beam": fmean(any(one.right[:1]) for one in questions),
        "any_in_beam": fmean(any(one.right) for one in questions),
        "accuracy": fmean(right for _, right in outcomes),
        "brier": fmean((confidence - right) ** 2 for confidence, right in outcomes),
        "answered": fmean(confidence >= threshold for confidence, _ in outcomes),
    }
    if answered := [right for confidence, right in outcomes if confidence >= threshold]:
        low, high = wilson(sum(answered), len(answered))
        figures |= {"precision": fmean(answered), "precision_low": low, "precision_high": high}
    return figures
