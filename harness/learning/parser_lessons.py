"""Training pairs as lessons: each gold query lifted to a graph, and the graph written as actions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from harness.core.errors import InputError
from harness.datasets.training import Pair
from harness.distilled.alignment import align
from harness.distilled.grammar import Grammar, Inexpressible
from harness.distilled.items import Layout
from harness.distilled.links import Passage
from harness.intent.lift import Unliftable, lift
from harness.intent.tree import Term, to_tree
from harness.learning.parser_batches import Lesson
from harness.learning.parser_passages import layout_of, read_passages

_LONGEST = 64
"""Longer scripts are rare, and would pad a whole batch."""
_UNEXPLAINED = 0.4
"""The weight of a pair whose query has a value that its text does not give, often by mistake."""


@dataclass(frozen=True)
class Mix:
    """How often pairs come up in an epoch."""

    with_evidence: float = 0.45
    """For databases whose questions come with evidence, such as BIRD's: long, and noisily labelled."""
    evidence_withheld: float = 0.2
    """The share of those turns on which the evidence is left out, if the question holds every value."""
    per_database: int = 200
    """A database with more pairs than this counts for this many, so that no one schema is learnt by heart."""

    def __post_init__(self) -> None:
        if not (self.with_evidence > 0 and self.per_database > 0 and 0 <= self.evidence_withheld <= 1):
            raise InputError("mix is out of range. Give weights above zero, and a share from 0 to 1.")


def by_database(pairs: Iterable[Pair]) -> list[list[Pair]]:
    groups = defaultdict(list)
    for pair in pairs:
        groups[pair.example.question.database, pair.location].append(pair)
    return list(groups.values())


def lessons_of(pairs: Sequence[Pair], grammar: Grammar, mix: Mix) -> list[list[Lesson]]:
    """For each of one database's pairs, its lessons: none if its query cannot be written as a graph."""
    trees = [_lifted(pair) for pair in pairs]
    layout = layout_of(pairs[0], [found for tree in trees if tree for found in _compared(tree)])
    with_evidence = 2 * sum(bool(pair.example.question.evidence) for pair in pairs) > len(pairs)
    crowding = min(1.0, mix.per_database / sum(pair.weight for pair in pairs))
    weight = mix.with_evidence if with_evidence else crowding
    found = []
    for pair, tree, (question, evidence) in zip(pairs, trees, read_passages(pairs, layout), strict=True):
        whole = tree and _lesson(tree, question + evidence, layout, grammar, with_evidence)
        bare = tree and evidence.words and _lesson(tree, question, layout, grammar, with_evidence)
        shares = [(whole, 1.0)] if whole else []
        if whole and not whole.scripts[0].known.all():
            shares = [(whole, _UNEXPLAINED)]
        elif whole and bare and bare.scripts[0].known.all():
            shares = [(whole, 1 - mix.evidence_withheld), (bare, mix.evidence_withheld)]
        found.append([replace(lesson, weight=weight * pair.weight * share) for lesson, share in shares])
    return found


def _lifted(pair: Pair) -> Term | None:
    try:
        return to_tree(lift(pair.example.gold[0], pair.schema, pair.example.question).graph)
    except Unliftable:
        return None


def _compared(tree: Term) -> Iterator[tuple[str, str]]:
    for term in tree.walk():
        if term.op in ("eq", "ne", "one_of", "matches"):
            column, *values = (child for _, child in term.edges())
            if column.candidates:
                yield from ((column.candidates[0], v.value) for v in values if isinstance(v.value, str))


def _lesson(
    tree: Term, passage: Passage, layout: Layout, grammar: Grammar, with_evidence: bool
) -> Lesson | None:
    try:
        choice = align(tree, passage.words, layout)
        scripts = grammar.script(choice), grammar.script(choice, mirrored=True)
    except Inexpressible:
        return None
    if not passage.words or len(scripts[0].actions) > _LONGEST:
        return None
    return Lesson(passage, layout, with_evidence, scripts, len(grammar.symbols))
