"""`measure audit`: the audit's precision and recall, against a corrected copy of the same questions."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import fmean

from harness.core.errors import InputError
from harness.core.example import Example
from harness.datasets.loaders.questions import read_questions
from harness.datasets.source import DatasetSource
from harness.runs.session import Session
from harness.scoring.audit.conflicts import conflicts
from harness.scoring.audit.gold import audit
from harness.scoring.audit.votes import take_polls
from harness.scoring.scorer import Scorer
from harness.scoring.statistics import wilson
from harness.store.rescore import read_answers

PARTS: Mapping[str, Callable[[Example], str]] = {
    "any": lambda example: " ".join([example.question.text, example.question.evidence, *example.queries]),
    "gold": lambda example: " ".join(example.queries),
    "evidence": lambda example: example.question.evidence,
}
FEW_SYSTEMS = 3

Figures = dict[str, float | None]


@dataclass(frozen=True)
class MeasureAudit:
    """Measures the text rules, which need no database, and `outvoted` if there are predictions."""

    published: Path
    corrected: Path
    predictions: Path | None = None
    """A folder with one predictions file for each system."""
    databases: str | None = None

    def __call__(self, session: Session) -> Mapping[str, object]:
        before, after = (
            {example.id: example for example in read_questions(path).examples}
            for path in (self.published, self.corrected)
        )
        if before.keys() != after.keys():
            raise InputError(f"its ids are not those of {self.published}. Give a copy.", self.corrected)
        flagged = {id for id, example in before.items() if conflicts(example)}
        figures: Figures = {
            "n": len(before),
            "flagged": len(flagged),
            "flagged_after_correction": sum(bool(conflicts(example)) for example in after.values()),
        }
        changed = {}
        for name, part in PARTS.items():
            changed[name] = {id for id in before if _bare(part(before[id])) != _bare(part(after[id]))}
            figures |= _figures(name, flagged, changed[name])
        if self.predictions:
            figures |= self._outvoted(self.predictions, after, changed["gold"])
        return figures

    def _outvoted(self, folder: Path, corrected: Mapping[str, Example], rewritten: Set[str]) -> Figures:
        """Count a gold as faulty if its text was corrected, and again only if its result changed too."""
        if not (files := sorted(folder.glob("[!.]*"))):
            raise InputError("there are no predictions here. Give a folder of files.", folder)
        dataset = DatasetSource(self.published, self.databases).load()
        judge = Scorer().open(dataset)
        edits = [(e, corrected[e.id].queries[0]) for e in dataset.examples if corrected[e.id].queries]
        wrong = {
            e.id for (e, _), verdict in zip(edits, judge.score(edits), strict=True) if not verdict.correct
        }
        systems = {str(file): read_answers(file, dataset, folder) for file in files}
        polls = take_polls(judge, systems, all_rivals=True)
        flagged = {id for id, poll in polls.items() if poll.winner()}
        teams = combinations(systems, FEW_SYSTEMS)
        by_teams = [{id for id, poll in polls.items() if poll.winner(team)} for team in teams]
        figures: Figures = {"systems": len(systems), "outvoted": len(flagged)}
        flags = audit(judge, dataset.examples)
        figures |= _figures("any_flag_result", flagged | flags.keys(), wrong)
        for code in sorted({flag.code for found in flags.values() for flag in found}):
            marked = {id for id, found in flags.items() if any(flag.code == code for flag in found)}
            figures |= {code: len(marked), f"{code}_wrong": len(marked & wrong)}
        for name, faulty in (("outvoted_gold", rewritten), ("outvoted_result", wrong)):
            figures |= _figures(name, flagged, faulty)
            precisions = [len(found & faulty) / len(found) for found in by_teams if found]
            if precisions and faulty:
                figures[f"{name}_precision_of_three"] = fmean(precisions)
                figures[f"{name}_recall_of_three"] = fmean(len(one & faulty) for one in by_teams) / len(
                    faulty
                )
        return figures


def _bare(text: str) -> str:
    """Drop spacing and letter case, since a change in those alone is no correction."""
    return "".join(text.lower().split())


def _figures(name: str, flagged: Set[str], faulty: Set[str]) -> Figures:
    hits = len(flagged & faulty)
    figures: Figures = {f"{name}_corrected": len(faulty), f"{name}_corrected_and_flagged": hits}
    for rate, n in ((f"{name}_precision", len(flagged)), (f"{name}_recall", len(faulty))):
        figures[rate] = hits / n if n else None
        if n:
            interval = wilson(hits, n)
            figures |= {f"{rate}_low": interval.low, f"{rate}_high": interval.high}
    return figures
