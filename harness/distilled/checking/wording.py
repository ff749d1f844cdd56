"""A question as tokens, with the places where it mentions a table, a column, a cell or a number."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from harness.distilled.checking import lexicon
from harness.distilled.checking.glossary import Attribute, Entity, Glossary
from harness.distilled.checking.lexicon import (
    BREAKS,
    FUNCTION_WORDS,
    NEGATIONS,
    NEUTRAL,
    OPENERS,
    SYNONYMS,
    UNITS,
)
from harness.distilled.checking.tokens import find_cells, tokenize
from harness.search.numbers import MONTHS, ORDINALS, number_in

Places = frozenset[int]
"""Positions of tokens."""

_VERBS = lexicon.PLAIN_VERBS | lexicon.MONEY_VERBS | lexicon.LINKING_VERBS
_BEFORE_AN_ADJECTIVE = ("many", "of", "the", "all", "most", "least", "total", "average", "highest")


class Mention(NamedTuple):
    column: Attribute
    places: Places
    cost: float = 0.0
    """Above zero for a match by a synonym or a description."""


@dataclass(frozen=True)
class Naming:
    """The tokens that name a table. `heads` match the last word of its name, as "tickets" does."""

    places: Places
    heads: Places
    cost: float


class Wording:
    def __init__(self, text: str, glossary: Glossary) -> None:
        self.glossary, self.tokens = glossary, tokenize(text, glossary.vocabulary)
        self.text, self.words = text, [token.word for token in self.tokens]
        self._line = " ".join(self.words)
        self.tables = {table: naming for table in glossary.tables.values() if (naming := self._naming(table))}
        self.columns = list(self._mentions())
        self.cells = find_cells(text, self.tokens, glossary)

    def word(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else ""

    def find(self, pattern: str) -> list[range]:
        """Where a regular expression matches whole tokens, written with single spaces between them."""
        found = re.finditer(rf"(?<!\S)(?:{pattern})(?!\S)", self._line)
        return [
            range(self._line.count(" ", 0, m.start()), self._line.count(" ", 0, m.end()) + 1) for m in found
        ]

    def is_plural(self, at: int) -> bool:
        word = self.word(at)
        return word in ("people", "staff", "headcount") or (
            word.endswith("s") and not word.endswith(("ss", "us", "is"))
        )

    def is_participle(self, at: int) -> bool:
        return self.word(at).endswith("ed") or self.word(at) in lexicon.IRREGULAR_PARTICIPLES

    def negation(self, at: int) -> Places:
        """The "not" that applies to this token, if there is one."""
        for before in range(at - 1, max(at - 5, -1), -1):
            if self.words[before] in NEGATIONS:
                return frozenset({before})
            if self.words[before] not in FUNCTION_WORDS | {"yet"} and self.tokens[before].lemma not in _VERBS:
                break
        return frozenset()

    def phrase_after(self, at: int, skipping: Iterable[str] = ()) -> range:
        """The first phrase from this token on. A phrase is a run of words with no function word inside."""
        passed = {"the", "a", "an", "of", "our", "all", "their", "its", "any", *skipping}
        while self.word(at) in passed:
            at += 1
        end = at
        while end < len(self.words) and end in self._content:
            end += 1
        return range(at, end)

    def phrase_before(self, at: int) -> range:
        """The last phrase that ends before this token."""
        while at > 0 and at - 1 not in self._content:
            at -= 1
        start = at
        while start > 0 and start - 1 in self._content:
            start -= 1
        return range(start, at)

    def noun(self, phrase: range) -> int | None:
        """The phrase's head: "items" in "order items", but "payments" in "payments failed"."""
        nouns = [at for at in phrase if at in self._nouns]
        plurals = (
            at for at in nouns if self.is_plural(at) and not (at + 1 in nouns and self.is_plural(at + 1))
        )
        return next(plurals, nouns[-1] if nouns else None)

    def entities(self, at: int | None) -> list[Entity]:
        """The tables that this token names."""
        return [table for table, naming in self.tables.items() if at in naming.heads]

    def unit(self, dimension: str | None) -> list[int]:
        """The tokens that name a unit of this dimension."""
        return [at for at, word in enumerate(self.words) if word in UNITS and UNITS[word][0] == dimension]

    @cached_property
    def opener(self) -> int:
        """Where the asking begins, after any lead such as "For each plan,"."""
        starts = (at for at, word in enumerate(self.words) if word in OPENERS)
        return next((at for at in starts if at < 2 or self.words[at - 1] in (",", "me")), 0)

    @cached_property
    def asked(self) -> list[range]:
        """The phrases that can name an output: the first, and those that are listed after it."""
        starts = [
            self.opener,
            *(at for at, word in enumerate(self.words) if word in ("and", ",", "their", "its")),
        ]
        phrases = [
            self.phrase_after(at, FUNCTION_WORDS)
            for at in starts
            if at == self.opener or (at > self.opener and self.word(at + 1) not in ("a", "an"))
        ]
        if self.word(phrases[0].stop) == "s":  # In "Ann's email", the email is asked for.
            phrases[0] = self.phrase_after(phrases[0].stop + 1)
        return phrases

    @cached_property
    def listed(self) -> list[range]:
        """The first phrase and those that follow it directly, as in "the name, age and city of"."""
        found = self.asked[:1]
        for phrase in self.asked[1:]:
            if phrase and {*self.words[found[-1].stop : phrase.start]} <= {",", "and", "the", "their", "its"}:
                found.append(phrase)
        return found

    @cached_property
    def numbers(self) -> list[tuple[range, int | float]]:
        found, at = [], 0
        while at < len(self.words):
            for end in range(min(at + 6, len(self.words)), at, -1):
                said = self.words[at:end]
                plain = said[0] not in UNITS and not (MONTHS.keys() | ORDINALS.keys()) & {*said}
                if plain and (number := number_in(" ".join(said))) is not None:
                    found.append((range(at, end), number))
                    at = end - 1
                    break
            at += 1
        return found

    @cached_property
    def _nouns(self) -> set[int]:
        named = {at for naming in self.tables.values() for at in naming.heads}
        named |= {at for one in self.columns for at in one.places if not one.cost or self.word(at)[-1] != "s"}
        named |= {at for one in self.columns for at in one.places if self.words[at] in ("units", "names")}
        named -= {at for cell in self.cells if len(cell.places) > 1 for at in cell.places}
        return {at for at in named if not self.is_participle(at)}

    @cached_property
    def _content(self) -> set[int]:
        cells = {at for cell in self.cells for at in cell.places}
        inside = {at for one in self.columns for at in one.places if self.words[at] in ("per", "overall")}
        return (
            cells
            | inside
            | {
                at
                for at, token in enumerate(self.tokens)
                if token.word not in FUNCTION_WORDS and token.word not in BREAKS
                if token.lemma not in _VERBS
                or (token.lemma in self.glossary.vocabulary and not self._is_verb(at))
            }
        )

    def _is_verb(self, at: int) -> bool:
        return self.is_participle(at) and self.word(at - 1) not in _BEFORE_AN_ADJECTIVE

    def _matches(self, name: Iterable[str]) -> dict[int, tuple[str, float]]:
        """For each token that matches a word of a name, that word and the cost of the match."""
        wanted, found = set(name), {}
        for at, token in enumerate(self.tokens):
            if token.word in FUNCTION_WORDS and token.word not in ("overall", "list", "display"):
                continue
            if token.lemma in wanted:
                found[at] = token.lemma, 0.0
            elif shared := wanted & SYNONYMS.get(token.lemma, frozenset()):
                found[at] = min(shared), 1.0
        return found

    def _naming(self, table: Entity) -> Naming | None:
        if not (found := self._matches(table.words)):
            return None
        # A word that names one table is no synonym for another.
        named = {other.words[-1] for other in self.glossary.tables.values() if other.words}
        found = {at: one for at, one in found.items() if not one[1] or self.tokens[at].lemma not in named}
        heads = frozenset(at for at, (word, _) in found.items() if word in table.heads)
        whole = {word for word, _ in found.values()} == set(table.words)
        return (
            Naming(frozenset(found), heads, min(c for _, c in found.values()) + 0.5 * (not whole))
            if found
            else None
        )

    def _mentions(self) -> Iterator[Mention]:
        said = [
            word for token in self.tokens for word in (token.lemma, *sorted(SYNONYMS.get(token.lemma, ())))
        ]
        for column in dict.fromkeys(one for word in said for one in self.glossary.by_word.get(word, ())):
            own = column.words or column.table.words[-1:]
            for name, required, extra in ((own, column.required, 0.0), (column.description, None, 1.0)):
                needed = set(name) - NEUTRAL - set(column.table.words) if required is None else required
                for group in _nearby(self._matches(name)):
                    if needed <= {word for word, _ in group.values()}:
                        gaps = (
                            at for at in range(min(group), max(group)) if self.words[at] in ("per", "number")
                        )
                        places = frozenset({*group, *gaps, *self._trailing(column, max(group))})
                        yield Mention(column, places, extra + max(cost for _, cost in group.values()))

    def _trailing(self, column: Attribute, last: int) -> set[int]:
        """A word that people add to a column's name, as in "email address" and "resolution time"."""
        sorts = (self.tokens[last].lemma, column.kind, column.dimension)
        return {last + 1 for sort in sorts if self.word(last + 1) in lexicon.TRAILING.get(sort or "", ())}


def _nearby(matches: dict[int, tuple[str, float]]) -> Iterator[dict[int, tuple[str, float]]]:
    """Split the tokens that match one name into mentions, and give each token as a mention by itself too."""
    groups: list[dict[int, tuple[str, float]]] = []
    for at, match in matches.items():
        if not groups or at - max(groups[-1]) > 3 or match[0] in {word for word, _ in groups[-1].values()}:
            groups.append({})
        groups[-1][at] = match
    yield from groups
    yield from ({at: match} for group in groups if len(group) > 1 for at, match in group.items())
