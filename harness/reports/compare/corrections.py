"""Scores a comparison's rows again under corrected gold."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.core.errors import InputError
from harness.core.example import Example, NoGold
from harness.core.trace import Trace
from harness.datasets.dataset import Dataset
from harness.reports.compare.rows import Row
from harness.reports.rescoring import open_dataset, open_scorer
from harness.scoring.execution import Answer, ExecutionScorer
from harness.store.rescore import answer_of
from harness.store.run import Run


@dataclass(frozen=True)
class Correction:
    """A row's accuracy and rank under its own gold and the corrected one. Equal scores share a rank."""

    label: str
    accuracy: float | None
    corrected_accuracy: float
    rank: int | None
    corrected_rank: int
    gained: int
    lost: int


def corrected(rows: Sequence[Row], gold: Path, databases: str | None) -> tuple[list[Correction], list[str]]:
    """An example that the file lacks, or asks in other words, keeps its verdict. The notes count those."""
    dataset = open_dataset(rows[0].runs[0], databases, gold)
    scorers: dict[str, ExecutionScorer] = {}
    kept: dict[bool, set[str]] = {True: set(), False: set()}  # By whether the example has a verdict.
    marks = [[pair for run in row.runs for pair in _verdicts(run, dataset, scorers, kept)] for row in rows]
    old = [
        sum(was for was, _ in pairs) / len(pairs) if row.cases else None
        for row, pairs in zip(rows, marks, strict=True)
    ]
    new = [sum(now for _, now in pairs) / len(pairs) for pairs in marks]

    def rank(row: Row, own: float, scores: Sequence[float | None]) -> int:
        rivals = (score for other, score in zip(rows, scores, strict=True) if other.data == row.data)
        return 1 + sum(score is not None and score > own for score in rivals)

    corrections = [
        Correction(
            label=row.label,
            accuracy=was,
            corrected_accuracy=now,
            rank=None if was is None else rank(row, was, old),
            corrected_rank=rank(row, now, new),
            gained=sum(after > before for before, after in pairs),
            lost=sum(after < before for before, after in pairs),
        )
        for row, pairs, was, now in zip(rows, marks, old, new, strict=True)
    ]
    fates = {True: "keep their verdicts", False: "are left out of the corrected accuracy"}
    return corrections, [
        f"{len(ids)} examples {fates[scored]}, since {gold.name} lacks them or words them differently."
        for scored, ids in kept.items()
        if ids
    ]


def _verdicts(
    run: Run, dataset: Dataset, scorers: dict[str, ExecutionScorer], kept: dict[bool, set[str]]
) -> list[tuple[bool, bool]]:
    """Each answer's verdict, before and after."""
    examples = [example for example in dataset.examples if example.gold is not NoGold.UNKNOWN]
    by_id = {example.id: example for example in examples}
    written = {example.id for example in dataset.all_examples}
    by_text = {_asked(example.question.database, example.question.text): example for example in examples}

    def example_of(trace: Trace) -> Example | None:
        asked = _asked(trace.database, trace.question)
        if example := by_id.get(trace.id):
            text = example.question.text if trace.question else ""  # A published trace has no question.
            if _asked(example.question.database, text) == asked:
                return example
        return by_text.get(asked)

    unchanged: list[tuple[bool, bool]] = []
    before: list[bool] = []
    answers: list[tuple[Example, Answer]] = []
    for trace in run.traces(prompts=False):
        if trace.status == "ok" and not trace.sql:
            raise InputError("this published run holds no SQL. Replay its predictions again.", run.folder)
        if not (trace.question or dataset.has_ids or trace.id in written):
            problem = "it has no ids, and a published run has no questions to match its entries by"
            raise InputError(f"{problem}. Give the whole file.", dataset.path)
        if example := example_of(trace):
            before.append(trace.correct)
            answers.append((example, answer_of(trace)))
        else:
            kept[trace.verdict.scored].add(trace.id)
            if trace.verdict.scored:
                unchanged.append((trace.correct, trace.correct))
    if not answers:
        raise InputError(f"holds none of the questions that {run.folder} answered.", dataset.path)
    key = repr([run.summary.metric, run.config.get("scorer")])
    if key not in scorers:  # Runs with one scorer share its cache of gold results.
        scorers[key] = open_scorer(run, dataset)
    after = (verdict.correct for verdict in scorers[key].score(answers))
    return [*zip(before, after, strict=True), *unchanged]


def _asked(database: str, question: str) -> tuple[str, ...]:
    return database, *question.casefold().split()
