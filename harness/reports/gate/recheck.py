"""Updates a baseline's verdicts: its stored queries are judged on today's data, by today's metric."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from harness.core.errors import HarnessError
from harness.core.verdict import Verdict
from harness.database.engines.registry import engines
from harness.reports.gate.cases import Case, Cases, can_reopen
from harness.reports.tables import some
from harness.scoring.volatile import is_volatile
from harness.store.run import Run

_BROKEN_BY_THE_DATA = re.compile(r"unknown_table|unknown_column|sql_error")
_SCORER_KEYS = ("scorer.tolerance", "scorer.max_gap", "scorer.replace_value", "scorer.options.")

Marks = list[bool]
"""Whether each of a case's answers is right."""


@dataclass
class Recheck:
    """Changes the scores in `before`, which like `after` holds only the shared cases."""

    baseline: Run
    candidate: Run
    before: Cases
    after: Cases
    databases: str | None = None
    outdated: list[str] = field(default_factory=list)
    """The cases whose verdict in the baseline no longer holds."""
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        old, new = self.baseline.fingerprint, self.candidate.fingerprint
        live = any(engine.live for engine in engines() if engine.name in new.engines)
        self.new_data = live or old.data != new.data
        self.new_metric = _metric(self.baseline) != _metric(self.candidate)
        # A published replay holds no SQL, but its fingerprint names the file that it replayed.
        self._same_file = (
            self.baseline.summary.replayed
            and self.candidate.summary.replayed
            and old.files == new.files
            and self.baseline.summary.arm == self.candidate.summary.arm == "direct"
        )
        self._problem = "the runs do not hold their queries"

    def run(self) -> "Recheck":
        before, after = self.before, self.after
        doubted = [name for name in before if self._in_doubt(before[name], after[name])]
        old, new = self._judged(self.candidate, before, doubted), self._judged(self.candidate, after, doubted)
        # If the candidate's own verdicts no longer hold, the data has changed again since it ran.
        marks = {name: old[name] for name in old if new.get(name) == _marks(after[name])}
        if len(marks) < len(old):
            self._problem = "the data or the suite has changed again since the candidate ran"
        rest = [name for name in doubted if name not in marks]
        marks |= {name: _marks(after[name]) for name in rest if self._same_answer(before[name], after[name])}
        unchecked = [name for name in rest if name not in marks]
        marks |= {name: _marks(after[name]) for name in self._flipped_by_the_metric(unchecked)}
        self.outdated = [n for n in doubted if n in marks and fmean(marks[n]) != before[n].score]
        for name in self.outdated:
            before[name].score = fmean(marks[name])
        if self.new_metric:
            was, now = self.baseline.summary.metric, self.candidate.summary.metric
            how = "with other options" if was == now else f"under {was}, and the candidate under {now}"
            self.notes.append(f"The baseline was scored {how}. That change is no loss and no gain.")
        if unchecked:
            self.notes.append(
                f"The baseline's verdicts on {some(unchecked)} were not checked: {self._problem}."
            )
        return self

    def _in_doubt(self, before: Case, after: Case) -> bool:
        """Under a new metric, a baseline's wrong answer may be right, so that the candidate's is a loss."""
        if self.new_metric:
            return not before.score == after.score == 1
        differs = before.score != after.score and not before.flaky
        return differs and (self.new_data or any(map(is_volatile, after.gold)))

    def _judged(self, by: Run, cases: Cases, names: Sequence[str]) -> dict[str, Marks]:
        """Run these cases' answers now, under a run's scorer. Those that cannot be judged are left out."""
        names = [name for name in names if all(a.sql or a.status != "ok" for a in cases[name].answers)]
        if not names or not can_reopen(self.candidate, self.after):
            return {}
        from harness.reports.rescoring import open_dataset, open_scorer

        try:
            dataset = open_dataset(self.candidate, self.databases)
            examples = {
                e.id: e for e in dataset.examples if e.id in self.after and e.queries == self.after[e.id].gold
            }
            names = [name for name in names if name in examples]
            answers = [(examples[name], answer.result()) for name in names for answer in cases[name].answers]
            verdicts = iter(open_scorer(by, dataset).score(answers))
        except (HarnessError, OSError) as error:
            # The message may name a server and a user, which have no place on a pull request.
            logging.getLogger(__name__).warning("Cannot run the baseline's queries again: %s", error)
            self._problem = "the suite or its database could not be opened (see --databases)"
            return {}
        return {name: [_holds(a.correct, next(verdicts)) for a in cases[name].answers] for name in names}

    def _same_answer(self, before: Case, after: Case) -> bool:
        """Whether both runs gave the same queries or, across a change of metric, the same rows."""
        answers = before.answers + after.answers
        if any(answer.verdict.outcome not in ("match", "empty_match", "mismatch") for answer in answers):
            return False
        if self._same_file or {a.sql for a in before.answers} == {a.sql for a in after.answers} != {None}:
            return True
        same_rows = {a.rows for a in before.answers} == {a.rows for a in after.answers} != {None}
        # The digest is blind to the order of rows, so it can cancel a gain but never excuse a loss.
        return same_rows and self.new_metric and after.score >= before.score

    def _flipped_by_the_metric(self, names: Sequence[str]) -> list[str]:
        """Without the baseline's query, judge the candidate's by the baseline's metric.

        If that cannot be done either, a loss counts and a gain does not.
        """
        before, after = self.before, self.after
        flips = [name for name in names if self.new_metric and after[name].score != before[name].score]
        scores = {name: min(before[name].score, after[name].score) for name in flips}
        scores |= {name: fmean(marks) for name, marks in self._judged(self.baseline, after, flips).items()}
        return [name for name in flips if scores[name] == before[name].score]


def _marks(case: Case) -> Marks:
    return [answer.correct for answer in case.answers]


def _holds(was_right: bool, now: Verdict) -> bool:
    """A timeout, a refusal by the policy or a gold that fails does not show that an answer has gone wrong."""
    wrong = now.outcome == "mismatch" or (
        now.outcome == "error" and _BROKEN_BY_THE_DATA.search(now.reason or "")
    )
    return now.correct or (was_right and not wrong)


def _metric(run: Run) -> tuple[str, dict[str, object]]:
    settings = run.fingerprint.settings
    return run.summary.metric, {key: settings[key] for key in settings if key.startswith(_SCORER_KEYS)}
