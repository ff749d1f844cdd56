"""Searches for every set of parts that accounts for all of a question's words and makes a sound query."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from harness.core.example import Question
from harness.distilled.checking.conditions import conditions
from harness.distilled.checking.doubts.checks import doubt
from harness.distilled.checking.doubts.probes import Probe, probes
from harness.distilled.checking.draft import Draft
from harness.distilled.checking.glossary import Glossary
from harness.distilled.checking.lexicon import (
    ABOUT_NOW,
    COMPOUNDS,
    FUNCTION_WORDS,
    LINKING_VERBS,
    MONEY_VERBS,
    OPERATORS,
    PLAIN_VERBS,
)
from harness.distilled.checking.orderings import orderings
from harness.distilled.checking.parts import Part
from harness.distilled.checking.rules import PLAUSIBLE, UNCLEAR, objection
from harness.distilled.checking.selections import selections
from harness.distilled.checking.tokens import written_out
from harness.distilled.checking.wording import Wording
from harness.intent.tree import Term, distinct

MAX_TOKENS = 40
_MAX_STEPS = 3000
_MAX_READINGS = 6


@dataclass(frozen=True)
class Readings:
    trees: tuple[Term, ...] = ()
    """The readings that fit best. Several mean that the words allow each equally."""
    unexplained: tuple[str, ...] = ()
    """With no reading, the words that nothing accounts for."""
    problem: str | None = None
    """Why no reading is sound. The trees, if any, are then only the likeliest."""
    doubt: str | None = None
    """Why even a sound reading should not be answered outside benchmarks."""
    probes: tuple[Probe, ...] = ()


def find_readings(question: Question, glossary: Glossary) -> Readings:
    if len(question.text.split()) + len(question.evidence.split()) > MAX_TOKENS:
        return Readings(problem="The question is too long to check word by word.")
    if (text := written_out(question)) is None:
        return Readings(problem='The evidence is not of the form "words of the question refer to ...".')
    wording = Wording(text, glossary)
    if wording.find(r"[?.] (?:what|which|who|how|give|show|list|also|include|return|and)"):
        return Readings(problem="Ask one thing at a time, in one sentence.")
    return _Search(wording).run() if wording.tokens else Readings(problem="The question has no words.")


class _Search:
    def __init__(self, wording: Wording) -> None:
        self.wording, self.steps = wording, 0
        self.parts = [
            *selections(wording),
            *orderings(wording),
            *conditions(wording),
            *self._tables(),
            *self._fillers(),
        ]
        self.nearest: frozenset[int] = self.content

    @cached_property
    def content(self) -> frozenset[int]:
        """The tokens to account for. A relative "who" or "where" only joins a clause on."""
        wording = self.wording
        cells = {at for cell in wording.cells for at in cell.places}
        return frozenset(
            at
            for at, word in enumerate(wording.words)
            if at in cells or word not in FUNCTION_WORDS
            if at == wording.opener or word not in ("who", "where")
        )

    def run(self) -> Readings:
        known = frozenset().union(*(part.places | part.shared for part in self.parts))
        if unknown := self.content - known:
            return self._unexplained(unknown)
        covers = dict.fromkeys(self._covers((), frozenset(), self.content))
        if self.steps > _MAX_STEPS:
            return Readings(problem="The question can be read in too many ways.")
        if not covers:
            return self._unexplained(self.nearest)
        order = {part: (min(part.places | part.shared), place) for place, part in enumerate(self.parts)}
        drafts = [Draft(self.wording, sorted(parts, key=order.__getitem__)) for parts in covers]
        objections = {draft: objection(draft) for draft in drafts}
        plausible = [draft for draft, found in objections.items() if not found or found[0] >= PLAUSIBLE]
        if not plausible:
            nearest = max(filter(None, objections.values()), key=lambda one: (one[0], one[1] != UNCLEAR))
            return Readings(problem=nearest[1])
        least = min(draft.cost for draft in plausible)
        best = sorted(
            (draft for draft in plausible if draft.cost == least), key=lambda d: bool(objections[d])
        )
        trees = distinct([draft.tree() for draft in best])
        if len(trees) > _MAX_READINGS:
            return Readings(tuple(trees[:1]), problem="The question can be read in too many ways.")
        # A staged copy of the main table may hold the same rows today, and still be the wrong one.
        copies = (objections[draft] for draft in best if draft.grain and draft.grain.staging)
        found = objections[best[0]] or next(copies, None)
        problem = found[1] if found else None
        return Readings(tuple(trees), problem=problem, doubt=doubt(best[0]), probes=tuple(probes(best[0])))

    def _covers(
        self, chosen: tuple[Part, ...], taken: frozenset[int], left: frozenset[int]
    ) -> Iterator[frozenset[Part]]:
        """Each way to account for the tokens that are left, the first of them first."""
        self.steps += 1
        self.nearest = min(self.nearest, left, key=len)
        if not left:
            yield frozenset(chosen)
        elif self.steps <= _MAX_STEPS:
            first = min(left)
            for part in self.parts:
                if (first in part.places or first in part.shared) and taken.isdisjoint(part.places):
                    yield from self._covers(
                        (*chosen, part), taken | part.places, left - part.places - part.shared
                    )

    def _tables(self) -> Iterator[Part]:
        for table, naming in self.wording.tables.items():
            for at in naming.places:
                yield Part("table", None, frozenset(), frozenset({at}), table=table, cost=naming.cost)

    def _fillers(self) -> Iterator[Part]:
        """Words that add nothing to the query, each under a rule that says when."""
        for cue in self.wording.find(COMPOUNDS):
            if self.wording.entities(cue[-1]):
                yield Part("filler", None, frozenset({cue.start}), cost=0.25)
        for cue in self.wording.find("members?"):  # "Staff members", or "gold members".
            if (
                any(cell.places.stop == cue.start for cell in self.wording.cells)
                or self.wording.word(cue.start - 1) == "staff"
            ):
                yield Part("filler", None, frozenset(cue), cost=0.5)
        for at, token in enumerate(self.wording.tokens):
            rules = {
                "came_to_be": token.lemma in PLAIN_VERBS,
                "has_money": token.lemma in MONEY_VERBS,
                "links_two_things": token.lemma in LINKING_VERBS,
                "has_state": token.word in (*ABOUT_NOW, "yet", "turned"),
                "has_total": token.word in ("total", "combined") and _stands_apart(self.wording, at),
            }
            for rule in (rule for rule, applies in rules.items() if applies):
                # It costs as much as taking the verb for a status, so that such a question has two readings.
                yield Part("filler", None, frozenset(), frozenset({at}), cost=0.5, needs=frozenset({rule}))

    def _unexplained(self, places: frozenset[int]) -> Readings:
        tokens = [self.wording.tokens[at] for at in sorted(places)]
        if [token.word for token in tokens] == ["how", "many"]:
            return Readings(problem="It is not clear what to count. Name a table.")
        named = [token.text for token in tokens if token.word not in OPERATORS]
        return Readings(unexplained=tuple(dict.fromkeys(named or (token.text for token in tokens))))


def _stands_apart(wording: Wording, at: int) -> bool:
    """Whether "total" only stresses a count or a sum, as in "in total" and "how many total orders"."""
    return wording.word(at - 1) in ("in", "many") or not wording.phrase_after(at + 1)
