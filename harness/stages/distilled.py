"""The parser that needs no language model: a small trained network, checked word by word."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from harness.core.errors import InputError
from harness.core.example import Question
from harness.core.files import ASSETS
from harness.core.hashing import file_digest
from harness.core.schema import Schema
from harness.core.trace import Intent
from harness.database.authority import DatabaseAuthority
from harness.fragments.team.source import knowledge_of
from harness.intent.tree import to_tree
from harness.search.text import terms
from harness.stages.job import Job

if TYPE_CHECKING:
    from harness.distilled.proposer import Proposal, Proposer
    from harness.distilled.ranking.calibration import Calibration
    from harness.fragments.team.usage import Usage

MAX_BEAM = 64

_log = logging.getLogger(__name__)
_loading = Lock()


@dataclass(frozen=True)
class DistilledParser:
    weights: Path = ASSETS / "parser.safetensors"
    calibration: Path = ASSETS / "parser-calibration.json"
    synonyms: Path = ASSETS / "parser-synonyms.json"
    ranker: Path = ASSETS / "ranker.json"
    """Chooses fragments for the candidates that are run while decoding."""
    threshold: float | None = None
    """The least confidence that counts as confident; by default, the calibration's."""
    beam: int = 8
    timeout_s: float = 1.0
    """For each query that is run while decoding."""

    def __post_init__(self) -> None:
        if not 1 <= self.beam <= MAX_BEAM:
            raise InputError(f"parser.beam is {self.beam}. Give a number from 1 to {MAX_BEAM}.")
        if not self.timeout_s > 0:
            raise InputError(f"parser.timeout_s is {self.timeout_s}. Give a number above zero.")
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise InputError(f"parser.threshold is {self.threshold}. Give a number from 0 to 1, or null.")

    async def __call__(self, job: Job) -> Intent:
        parse = partial(self.parse, job.question, job.schema, job.authority, job.benchmark, job.hints)
        return await job.in_thread(parse)

    def parse(
        self,
        question: Question,
        schema: Schema,
        authority: DatabaseAuthority,
        benchmark: bool = False,
        hints: str = "",
    ) -> Intent:
        """On a benchmark the threshold alone decides. Elsewhere every word must be accounted for as well."""
        from harness.distilled.paraphrase import paraphrase

        with _loading:
            proposer, calibration, threshold = self.proposer, self.calibrated, self.least_confidence
        proposal = proposer(question, schema, authority, benchmark)
        unexplained = () if benchmark else proposal.unexplained
        problem = None if benchmark else proposal.problem or _rule_that_may_apply(question, hints)
        if not proposal.candidates:
            problem = problem or "The distilled parser found no graph whose query runs."
            return Intent(
                problem=problem,
                confidence=0.0,
                confident=False,
                queries=proposal.queries,
                unexplained=unexplained,
            )
        if (knowledge := knowledge_of(authority)) and knowledge.usage.counts:
            proposal = _with_prior(proposal, knowledge.usage)
        best, confidence = calibration.choose(proposal, schema.dialect)
        confidence = round(confidence, 4)
        problem = None if self.threshold == 0 else problem  # That asks for an answer whenever there is one.
        return Intent(
            best.graph,
            problem=problem,
            confidence=confidence,
            confident=confidence >= threshold and not problem,
            queries=proposal.queries,
            reading=paraphrase(to_tree(best.graph), schema),
            unexplained=unexplained,
        )

    def heeding_notes(self, intent: Intent, job: Job) -> Intent:
        """Withdraw the confidence if, with the team's filters added, a table's stated rule is not met."""
        from harness.distilled.checking.doubts.notes import unfollowed_rule

        if job.benchmark or self.threshold == 0 or not (intent.confident and intent.graph):
            return intent
        problem = unfollowed_rule(intent.graph, job.schema, intent.applied)
        return replace(intent, problem=problem, confident=False) if problem else intent

    @cached_property
    def proposer(self) -> "Proposer":
        return self._loaded[0]

    @cached_property
    def _loaded(self) -> tuple["Proposer", str]:
        files = (self.weights, self.synonyms, self.ranker)
        return _load(
            files, self.beam, self.timeout_s, *(path.exists() and path.stat().st_mtime_ns for path in files)
        )

    @cached_property
    def calibrated(self) -> "Calibration":
        from harness.distilled.ranking.calibration import load_calibration

        return load_calibration(self.calibration)

    @cached_property
    def least_confidence(self) -> float:
        """The threshold in force."""
        if self.threshold is not None:
            return self.threshold
        if self.calibrated.weights != self._loaded[1]:
            _log.warning(
                "The calibration is for other weights, so no answer is confident. Run `train confidence`."
            )
            return float("inf")
        return self.calibrated.threshold


@lru_cache(4)
def _load(files: tuple[Path, ...], beam: int, timeout_s: float, *_changed: int) -> tuple["Proposer", str]:
    """A proposer and the hash of its weights, shared by every parser with these settings."""
    from harness.distilled.features.synonyms import load_synonyms
    from harness.distilled.proposer import Proposer
    from harness.fragments.ranker import load_ranker

    weights, synonyms, ranker = files
    return Proposer(weights, load_synonyms(synonyms), load_ranker(ranker), beam, timeout_s), file_digest(
        weights
    )


def _with_prior(proposal: "Proposal", usage: "Usage") -> "Proposal":
    candidates = (
        replace(one, features=one.features | {"log_prior": usage.prior(to_tree(one.graph))})
        for one in proposal.candidates
    )
    return replace(proposal, candidates=tuple(candidates))


def _rule_that_may_apply(question: Question, hints: str) -> str | None:
    """The parser cannot follow a business rule, so it does not answer a question that one speaks of."""
    asked = set(terms(question.text))
    rule = next((line.strip() for line in hints.splitlines() if asked.intersection(terms(line))), None)
    return rule and f"This hint may apply, and only a model can follow it: {rule}"
