"""Turns pairs into training examples: each gold query is lifted, and its graph written as actions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from random import Random

from harness.core.errors import InputError
from harness.core.example import Question
from harness.datasets.training import Pair, is_validation
from harness.distilled.decoding.alignment import align
from harness.distilled.decoding.grammar import Grammar, Inexpressible
from harness.distilled.features.links import Passage
from harness.intent.tree import Term
from harness.train.parser.augmentation import Augmenter
from harness.train.parser.batches import TrainingExample
from harness.train.parser.cells import layout_of
from harness.train.parser.definitions import Conditions
from harness.train.parser.passages import read_passages
from harness.train.parser.samples import Sample
from harness.train.parser.targets import target

_LONGEST = 64
"""Longer scripts are rare, and would pad a whole batch."""
_UNEXPLAINED = 0.4
"""The weight of a pair whose query has a value that its text does not give, often by mistake."""
_VARIATION = 0.3
"""The weight of a variation against a real pair of its database."""
_SYNTHETIC = 0.3
"""New questions for each variation that is tried."""
_WITHOUT_EVIDENCE = 1 / 3
"""Variations and hidden cells lean on evidence, so a database without it gets this share of them."""


@dataclass(frozen=True)
class Mix:
    """How often pairs come up in an epoch."""

    with_evidence: float = 1.0
    """The weight of a pair in a database whose questions come with evidence, as BIRD's do."""
    evidence_withheld: float = 0.15
    """The share of those turns on which the evidence is left out, if the question holds every value."""
    cells_hidden: float = 0.45
    """The share of those turns on which no cell is known, as in a table too large to read."""
    variations: float = 1.5
    """How many are tried of each of those pairs."""
    per_database: int = 120
    """A database with more pairs than this counts for this many, so that no one schema is learnt by heart."""

    def __post_init__(self) -> None:
        shares = all(0 <= share <= 1 for share in (self.evidence_withheld, self.cells_hidden))
        if not (self.with_evidence > 0 and self.per_database > 0 and shares and 0 <= self.variations <= 20):
            raise InputError(
                "mix is out of range. Give weights above zero, shares from 0 to 1, and up to 20 variations."
            )


class Corpus:
    """One database's pairs."""

    def __init__(self, pairs: Sequence[Pair], mix: Mix) -> None:
        self.database, self._mix = pairs[0].example.question.database, mix
        self.with_evidence = 2 * sum(bool(pair.example.question.evidence) for pair in pairs) > len(pairs)
        self._share = 1.0 if self.with_evidence else _WITHOUT_EVIDENCE
        crowding = min(1.0, mix.per_database / sum(pair.weight for pair in pairs))
        weight = crowding * (mix.with_evidence if self.with_evidence else 1.0)
        self.samples = [
            Sample(pair.example.question.text, pair.example.question.evidence, tree, weight * pair.weight)
            for pair in pairs
            if (tree := target(pair))
        ]
        # A database that is measured on must not take its cells from its own answers.
        self.layout = layout_of(pairs[0], () if is_validation(self.database) else self.samples)

    def variations(self, conditions: Conditions, seed: int) -> list[Sample]:
        random = Random(f"{seed} {self.database}")
        vary, tries = Augmenter(self.layout, conditions, random), self._mix.variations * self._share
        # Of a teacher's several pairs for one question, each is varied as often as it is believed.
        most = max((sample.weight for sample in self.samples), default=0)
        drawn = [one for one in self.samples for _ in range(int(tries * one.weight / most + random.random()))]
        made = [*map(vary, drawn), *(vary.synthetic() for _ in range(round(_SYNTHETIC * len(drawn))))]
        return [replace(sample, weight=_VARIATION * most) for sample in made if sample]

    def examples(
        self, samples: Sequence[Sample], grammar: Grammar, real: bool = True
    ) -> list[list[TrainingExample]]:
        """For each sample, its examples: none if its tree cannot be written as actions."""
        withheld, hidden = self._mix.evidence_withheld, self._mix.cells_hidden * self._share
        read = read_passages([Question(one.text, one.evidence) for one in samples], self.layout)
        found = []
        for sample, (question, evidence) in zip(samples, read, strict=True):
            whole = self._example(sample.tree, question + evidence, grammar)
            bare = real and evidence.words and self._example(sample.tree, question, grammar)
            shares = [(whole, 1.0)] if whole else []
            if whole and not whole.scripts[0].known.all():
                shares = [(whole, _UNEXPLAINED)] if real else []
            elif whole and bare and bare.scripts[0].known.all():
                shares = [(whole, 1 - withheld), (bare, withheld)]
            found.append([replace(one, weight=sample.weight * n, cells_hidden=hidden) for one, n in shares])
        return found

    def _example(self, tree: Term, passage: Passage, grammar: Grammar) -> TrainingExample | None:
        try:
            choice = align(tree, passage.words, self.layout)
            scripts = grammar.script(choice), grammar.script(choice, mirrored=True)
        except Inexpressible:
            return None
        if not passage.words or len(scripts[0].actions) > _LONGEST:
            return None
        return TrainingExample(passage, self.layout, self.with_evidence, scripts, len(grammar.symbols))


def corpora(pairs: Iterable[Pair], mix: Mix) -> list[Corpus]:
    groups = defaultdict(list)
    for pair in pairs:
        groups[pair.example.question.database, pair.location].append(pair)
    return [Corpus(group, mix) for group in groups.values()]
