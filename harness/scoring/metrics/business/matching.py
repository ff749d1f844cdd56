"""Finds the answer's column for each gold column, and the allowances under which they hold the same rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain, pairwise, permutations

from harness.core.verdict import DifferenceKind
from harness.scoring.metrics.business import labels
from harness.scoring.metrics.business.numbers import number_readings, read_amounts
from harness.scoring.metrics.business.periods import joined_period, period_readings, read_periods
from harness.scoring.metrics.business.question import Demands
from harness.scoring.metrics.business.rows import holds
from harness.scoring.metrics.business.rules import FEW_COLUMNS, Rules
from harness.scoring.metrics.business.table import Column, Reading
from harness.scoring.metrics.business.text import (
    boolean_readings,
    joined_names,
    spelling_readings,
    without_placeholders,
)
from harness.scoring.metrics.columns import MANY_ROWS
from harness.scoring.metrics.tolerance import snap_columns
from harness.scoring.metrics.values import Cells

MOST_STEPS = 2000
"""How many pairings are tried. Only many columns with the same values need more than a few."""
WIDEST_JOINED = 40
"""In a wider result, only neighbouring columns are tried as the parts of one."""

Cause = tuple[DifferenceKind, str]
RowTest = Callable[[Sequence[Cells], Sequence[Cells]], bool]


@dataclass(frozen=True, eq=False)
class Link:
    """Gold columns and columns of the answer that hold the same values. One side has a single column."""

    gold: tuple[Column, ...]
    answer: tuple[Column, ...]
    reading: Reading


def sides(links: Sequence[Link]) -> tuple[list[Cells], list[Cells]]:
    return [link.reading.wanted for link in links], [link.reading.given for link in links]


class Matcher:
    def __init__(self, gold: list[Column], answer: list[Column], rules: Rules, demands: Demands) -> None:
        self.gold, self.answer, self.rules, self.demands = gold, answer, rules, demands
        self.optional = {c for c in gold if any(map(c.is_called, rules.optional_columns))}
        self.objection: tuple[Cause, list[Link]] | None = None
        """Why a pairing that gave the right rows was turned down."""
        self._same_size = len(gold[0].raw) == len(answer[0].raw)
        self._amounts, self._periods = cache(read_amounts), cache(lambda column: read_periods(column.raw))
        self._steps = 0

    @property
    def most_extra(self) -> int:
        allowed = self.rules.extra_columns
        if allowed is None:
            return 0 if self.demands.nothing_else else FEW_COLUMNS
        return len(self.answer) if allowed is True else allowed

    def search(self, test: RowTest = holds) -> list[Link] | None:
        """Links that cover the gold's columns, give rows that pass `test`, and have fitting headings."""
        self._steps = 0
        columns = sorted(self.gold, key=lambda column: len(self.links[column]))
        return self._extend([], columns, test)

    def allowances(self, links: Sequence[Link]) -> list[str]:
        used = [name for link in links for name in link.reading.allowances]
        used += ["extra_columns"] * bool(self.extras(links))
        used += ["optional_columns"] * (sum(len(link.gold) for link in links) < len(self.gold))
        return used + ["any_labels"] * bool(self.rules.any_labels and self._misleads(links))

    def extras(self, links: Sequence[Link]) -> list[Column]:
        used = {column for link in links for column in link.answer}
        return [column for column in self.answer if column not in used]

    def _extend(self, chosen: list[Link], left: list[Column], test: RowTest) -> list[Link] | None:
        # Columns that have no choice are added in a loop, since a result can be wider than the stack is deep.
        while left and len(options := self._options(left[0], chosen)) == 1 and left[0] not in self.optional:
            chosen, left = [*chosen, options[0]], [column for column in left if column not in options[0].gold]
        self._steps += 1
        if self._steps > MOST_STEPS or (left and not options and left[0] not in self.optional):
            return None
        if chosen and not test(*sides(chosen)):
            return None
        if not left:
            return chosen if chosen and self._is_acceptable(chosen) else None
        for link in options:
            if found := self._extend([*chosen, link], [c for c in left if c not in link.gold], test):
                return found
        return self._extend(chosen, left[1:], test) if left[0] in self.optional else None

    def _options(self, column: Column, chosen: list[Link]) -> list[Link]:
        used = {one for link in chosen for one in (*link.gold, *link.answer)}
        options = [link for link in self.links[column] if used.isdisjoint((*link.gold, *link.answer))]
        # A column with the same heading and the same cells in the same order needs no alternative.
        if options and _is_copy(options[0]) and all(link.reading == options[0].reading for link in options):
            return options[:1]
        return options

    def _is_acceptable(self, links: list[Link]) -> bool:
        extras, linked = self.extras(links), {column for link in links for column in link.gold}
        left_out = {column.name.lower() for column in self.gold if column not in linked}
        if any(column.name.lower() in left_out for column in extras):
            return False  # An optional column that is there must be right.
        if len(extras) > self.most_extra:
            cause: Cause | None = (
                "column_count",
                f"{len(extras)} extra, where at most {self.most_extra} are allowed",
            )
        else:
            cause = None if self.rules.any_labels else self._misleads(links)
        if cause:
            self.objection = self.objection or (cause, links)
        return cause is None

    def _misleads(self, links: Sequence[Link]) -> Cause | None:
        pairs = [(link.gold[0], link.answer[0]) for link in links if len(link.gold) == len(link.answer)]
        if labels.are_swapped(pairs):
            return "labels", "the right values stand under each other's headings"
        if labels.denies(pairs, self.demands):
            return "labels", "a heading says the reverse of what was asked for"
        if labels.names_another_unit(pairs, self.demands):
            return "labels", "a heading names another unit than the gold's"
        if labels.confuses_id_and_figure(pairs):
            return "labels", "an id and a figure happen to be equal"
        if (extras := self.extras(links)) and labels.has_rival(pairs, extras, self.demands):
            return "labels", "an extra column could be taken for the one that was asked for"
        return None

    @cached_property
    def links(self) -> dict[Column, list[Link]]:
        """For each gold column, every link whose values fit when taken alone, the likeliest first."""
        links = {gold: self._links_of(gold) for gold in self.gold}
        for link in self._joined_links([gold for gold in self.gold if not links[gold]]):
            for gold in link.gold:
                links[gold].append(link)
        return links

    def _links_of(self, gold: Column) -> list[Link]:
        if self._same_size and len(gold.raw) > MANY_ROWS and float not in gold.types:
            # Equal checksums are enough here, since the rows are compared afterwards anyway.
            twins = [one for one in self.answer if one.checksum == gold.checksum and one.types == gold.types]
            if twins:
                exact = (Link((gold,), (one,), Reading(gold.cells, one.cells)) for one in twins)
                return sorted(exact, key=_preference, reverse=True)
        found = (
            self._link((gold,), (answer,), self.readings(gold, answer, self.rules)) for answer in self.answer
        )
        return sorted(filter(None, found), key=_preference, reverse=True)

    def _link(
        self, gold: tuple[Column, ...], answer: tuple[Column, ...], readings: Iterator[Reading]
    ) -> Link | None:
        return next((Link(gold, answer, one) for one in readings if holds([one.wanted], [one.given])), None)

    def readings(self, gold: Column, answer: Column, rules: Rules, quick: bool = True) -> Iterator[Reading]:
        """Each way to compare two columns. With `quick`, those that plainly fail are left out."""
        quick = quick and self._same_size
        as_bits = (bool in gold.types) != (bool in answer.types) and bool(gold.types and answer.types)
        # A count of 1 is not a yes.
        booleans = rules.booleans and not (self.demands.count and len(gold.raw) == 1 and gold.is_numeric)
        if (not quick or gold.checksum == answer.checksum) and (booleans or not as_bits):
            yield Reading(gold.cells, answer.cells, ("booleans",) * as_bits)
        if booleans:
            yield from boolean_readings(gold, answer)
        if rules.periods and (ours := self._periods(gold)) and (theirs := self._periods(answer)):
            yield from period_readings(gold, answer, ours, theirs, self.demands)
        if (wanted := self._amounts(gold)) and (given := self._amounts(answer)):
            yield from number_readings(wanted, given, rules, self.demands, quick)
        elif float in gold.types | answer.types and all(c.types & {int, float} for c in (gold, answer)):
            snapped = snap_columns([gold.cells], [answer.cells], rules.closeness)
            yield Reading(snapped[0][0], snapped[1][0])
        if rules.formatting:
            yield from spelling_readings(gold, answer, self.demands)
            if bare := without_placeholders(gold, answer, self.demands):
                for one in self.readings(gold, bare, rules, quick):
                    yield one._replace(allowances=(*one.allowances, "formatting"))
        if (
            rules.null_as_zero
            and gold.types | answer.types <= {int, float}
            and None in chain(gold.cells, answer.cells)
        ):
            filled = (replace(column, raw=[cell or 0 for cell in column.cells]) for column in (gold, answer))
            for one in self.readings(*filled, rules, quick):  # type: ignore[call-arg, arg-type]
                yield one._replace(allowances=(*one.allowances, "null_as_zero"))

    def _joined_links(self, unlinked: list[Column]) -> Iterator[Link]:
        """Links for a name or a period that one side has in one column and the other in several."""
        if not unlinked:
            return
        found = [
            self._link((gold,), parts, self._joined_readings(parts, gold, flip=True))
            for gold in unlinked
            for parts in _groups(self.answer)
        ]
        found += [
            self._link(parts, (answer,), self._joined_readings(parts, answer, flip=False))
            for parts in _groups(self.gold)
            if any(part in unlinked for part in parts)
            for answer in self.answer
        ]
        yield from filter(None, found)

    def _joined_readings(self, parts: tuple[Column, ...], whole: Column, flip: bool) -> Iterator[Reading]:
        for cells in joined_names(parts, whole) if self.rules.names else ():
            yield Reading(*((whole.cells, cells) if flip else (cells, whole.cells)), ("names",))
        may_join = self.rules.periods and len(parts) == 2 and all(map(self._periods, (whole, *parts)))
        if may_join and (dates := joined_period(parts[0], parts[1], self.demands)):
            joined = replace(parts[1], raw=dates)
            gold, answer = (whole, joined) if flip else (joined, whole)
            if (ours := self._periods(gold)) and (theirs := self._periods(answer)):
                yield from period_readings(gold, answer, ours, theirs, self.demands)


def _groups(columns: list[Column]) -> Iterator[tuple[Column, ...]]:
    if len(columns) <= WIDEST_JOINED:
        yield from permutations(columns, 2)
    else:
        yield from pairwise(columns)
    yield from zip(columns, columns[1:], columns[2:], strict=False)


def _is_copy(link: Link) -> bool:
    return link.gold[0].name == link.answer[0].name and link.reading.wanted == link.reading.given


def _preference(link: Link) -> tuple[object, ...]:
    gold, answer = link.gold[0], link.answer[0]
    return not link.reading.allowances, labels.likeness(gold, answer), gold.position == answer.position
