"""Finds a team's habits in its query log: filters, measures, joins and tables."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from msgspec import Struct

from harness.core.example import Question
from harness.core.schema import Schema, Table
from harness.datasets.context.joins import join_paths
from harness.datasets.context.logs import HIDDEN, Statement
from harness.datasets.context.tables import preferences
from harness.datasets.context.uses import Reader, Use
from harness.fragments.team.binding import bind, qualified
from harness.fragments.team.conditions import Meaning, meaning
from harness.fragments.team.records import ANY, JOINED, SUBJECT, Filter, Join, Measure, TeamFragments
from harness.fragments.team.rules import table_words
from harness.fragments.team.usage import Usage, traits
from harness.intent.lift import Unliftable, lift
from harness.intent.tree import to_tree
from harness.search.text import phrase, terms, words

USUAL, RARE = 0.7, 0.4
"""A filter goes with a use of a table in at least the first share of queries, and not below the second."""
MIN_QUERIES = 3
MIN_SELECTING, USUAL_SELECTING = 5, 0.85
"""The same for a filter that keeps certain values, which is more often just what its author asked about."""
MAX_LIFTED = 4000

_PARAMETER = re.compile(r"(?:COALESCE\()?([^\s,]+)(?:, \S+\))? (=|<>) (?:'\?'|\?|%s|:\w+)")
_UNWANTED = re.compile(r"test|delet|internal|archiv|dummy|fake|spam|\bbot\b|void|fraud|duplicate|remov")
_GONE = re.compile(f"{_UNWANTED.pattern}|cancel|terminat")
_WANTED = re.compile(r"\b(active|current|valid|latest)\b")
_VAGUE = frozenset(
    terms("n c x v cnt ct num number count total sum avg average mean min max value val result amount amt "
          "pct percent percentage ratio rate share diff difference col row rows per first last qty")
)  # fmt: skip
_PERIOD = re.compile(
    r"\d|\b(daily|weekly|monthly|yearly|quarterly|ytd|mtd|new|recent|last|this|prev\w*|today)\b"
)


class Mined(Struct, frozen=True):
    fragments: TeamFragments
    usage: Usage
    queries: int
    """How many of the statements read a table of this schema."""


@dataclass(frozen=True)
class _Test:
    """A condition, however it is written."""

    columns: tuple[str, ...]
    meaning: Meaning

    @property
    def is_cleaning(self) -> bool:
        """Whether it drops rows that, by their name, few questions are about."""
        kind, value = self.meaning
        if kind == "excludes":
            return bool(_GONE.search(str(value).lower()))
        drops = (kind, value) in (("flag", False), ("null", True))
        return drops and bool(_GONE.search(phrase(self.columns[0])))

    @property
    def is_selecting(self) -> bool:
        kind, value = self.meaning
        is_junk = kind == "flag" and (_WANTED if value else _UNWANTED).search(phrase(self.columns[0]))
        is_negated = kind == "other" and str(value).startswith(("not(", "unknown"))
        return not (is_junk or is_negated or kind in ("excludes", "null") or self.meaning == ("flag", False))


def mine(statements: Sequence[Statement], schema: Schema) -> Mined:
    reader, by_table, usage, read = Reader(schema), defaultdict(list), Counter[str](), 0
    for statement in statements:
        uses = list(reader.uses(statement))
        for use in uses:
            by_table[use.table.name].append(use)
        read += bool(uses)
        if uses and read <= MAX_LIFTED:
            with suppress(Unliftable):
                usage.update(traits(to_tree(lift(statement.sql, schema, Question("")).graph)))
    miners = [_Miner(table, by_table[table.name], schema) for table in schema.tables if by_table[table.name]]
    by_name = {miner.table.name: miner for miner in miners}
    measures: dict[tuple[str, ...], Measure] = {}
    counted = (pair for miner in miners for pair in miner.measures(by_name))
    for _, measure in sorted(counted, key=lambda pair: -pair[0]):
        measures.setdefault(tuple(terms(measure.name)), measure)
    fragments = TeamFragments(
        filters=tuple(found for miner in miners for found in miner.filters()),
        measures=tuple(measures.values()),
        joins=tuple(found for miner in miners for found in miner.joins()),
        paths=tuple(join_paths((use for uses in by_table.values() for use in uses), schema)),
        tables=tuple(preferences(schema, {name: len(uses) for name, uses in by_table.items()})),
    )
    return Mined(fragments, Usage(tuple(by_name), dict(sorted(usage.items()))), read)


def _weight(uses: Sequence[Use]) -> float:
    return sum(use.statement.weight for use in uses)


def _is_enough(uses: Sequence[Use], least: int) -> bool:
    """Whether there are `least` uses, or two that are run often."""
    return len(uses) >= least or (len(uses) >= 2 and _weight(uses) >= 3 * least)


class _Miner:
    """Mines one table."""

    def __init__(self, table: Table, uses: list[Use], schema: Schema) -> None:
        self.table, self.schema = table, schema
        self.all_uses, self.uses = uses, [use for use in uses if not use.is_lookup]
        self._read = cache(self._read_once)
        self._having: dict[_Test, dict[int, str]] = defaultdict(dict)
        """For each test, the SQL with which each use wrote it, by the use's `id`."""
        for use in self.uses:
            for test, sql in filter(None, map(self._read, use.tests)):
                self._having[test][id(use)] = sql
        self._credit_parameters()

    def _read_once(self, sql: str) -> tuple[_Test, str] | None:
        if (bound := bind(sql, self.table, self.schema, condition=True)) is None or not bound.columns:
            return None
        columns = tuple(sorted(column.name for _, column in bound.columns))
        if found := _PARAMETER.fullmatch(sql):
            # The log does not say whether `is_test = $1` was true or false, but the column's name does.
            name, is_flag = phrase(columns[0]), "bool" in bound.columns[0][1].type.lower()
            if (is_flag or name.startswith("is ")) and (_UNWANTED.search(name) or _WANTED.search(name)):
                return self._read(f"{found[1]} = {'FALSE' if _UNWANTED.search(name) else 'TRUE'}")
            return _Test(columns, Meaning("other", f"unknown {found[2]}")), f"{found[1]} {found[2]} ?"
        if HIDDEN in sql:
            return None
        return _Test(columns, meaning(bound.term) if bound.term else Meaning("other", sql)), sql

    def _credit_parameters(self) -> None:
        """Count `status <> $1` for the value that other statements leave out. `id = $1` is no habit."""
        for test in [test for test in self._having if str(test.meaning.value).startswith("unknown")]:
            known = [t for t in self._having if t.columns == test.columns and t.meaning.kind == "excludes"]
            if test.meaning.value == "unknown =":
                del self._having[test]
            elif known:
                commonest = max(known, key=lambda one: len(self._having[one]))
                self._having[commonest] |= dict.fromkeys(self._having.pop(test), self._sql(commonest))

    def _sql(self, test: _Test) -> str:
        return Counter(self._having[test].values()).most_common(1)[0][0]

    def _split(self, test: _Test, uses: Sequence[Use]) -> tuple[list[Use], list[Use]]:
        """Give the uses that have a test, and those that could have had it.

        One that looks at the same column in another way, as with `GROUP BY status`, has said otherwise.
        """
        having = self._having[test]
        kind, value = test.meaning
        opposite = self._having.get(_Test(test.columns, Meaning(kind, not value)), {})
        excused = not test.is_selecting
        due = [
            use
            for use in uses
            if id(use) in having or id(use) in opposite or not (excused and use.examined >= {*test.columns})
        ]
        return [use for use in due if id(use) in having], due

    def _is_usual(self, test: _Test, uses: Sequence[Use]) -> bool:
        having, due = self._split(test, uses)
        least, share = (MIN_SELECTING, USUAL_SELECTING) if test.is_selecting else (MIN_QUERIES, USUAL)
        shapes = len({use.statement.shape for use in having})
        # One report's condition is no habit, however often it runs, unless it is plainly a clean-up.
        is_shared = _weight(having) >= least if test.is_cleaning else _is_enough(having, least) and shapes > 1
        is_shared &= shapes >= 3 or not test.is_selecting
        return is_shared and _weight(having) >= max(share * _weight(due), RARE * _weight(uses))

    def filters(self) -> Iterator[Filter]:
        ways: dict[str, list[Use]] = defaultdict(list, {ANY: self.uses})
        for use in self.uses:
            for way in sorted(use.ways):
                ways[way].append(use)
        for test, written in self._having.items():
            if len(written) < 2 and not test.is_cleaning:
                continue
            own = {way for use in self.uses if id(use) in written for way in use.ways}
            when = [way for way, uses in ways.items() if way in {ANY, *own} and self._is_usual(test, uses)]
            if not when:
                continue
            splits = {way: self._split(test, uses) for way, uses in ways.items()}
            broad = [way for way in when if way in (ANY, SUBJECT, JOINED)]
            broad = [ANY] if ANY in broad else broad
            unless = [
                way
                for way, (having, due) in splits.items()
                if broad and way != ANY and (way not in (SUBJECT, JOINED) or broad == [ANY])
                if len(due) >= MIN_QUERIES and _weight(having) < RARE * _weight(due)
            ]
            narrow = [way for way in when if "(" in way and (unless or broad != [ANY])]
            having, due = splits[(broad + narrow)[0]]
            seen = f"{len(having)} of {len(due)} queries"
            yield Filter(self.table.name, self._sql(test), (*broad, *narrow), tuple(unless), seen)

    def measures(self, miners: Mapping[str, "_Miner"]) -> Iterator[tuple[int, Measure]]:
        """Yield each name that nearly always stands for one aggregate, with the number of its queries."""
        named: dict[str, list[tuple[str, Use]]] = defaultdict(list)
        for use in self.uses:
            for name, sql in use.measures:
                named[phrase(name)].append((sql, use))
        for name, found in named.items():
            sql, count = Counter(sql for sql, _ in found).most_common(1)[0]
            uses = [use for written, use in found if written == sql]
            is_specific = set(terms(name)) - _VAGUE - table_words(self.table) and not _PERIOD.search(name)
            is_rare = count < max(2, USUAL * len(found))
            if not is_specific or is_rare or set.intersection(*(use.elsewhere for use in uses)):
                continue
            bound = bind(sql, self.table, self.schema, condition=False)
            where = self._where(name, uses, miners)
            is_bare_count = bound is not None and not bound.columns and not where
            if bound and where is not None and not is_bare_count and HIDDEN not in sql:
                yield count, Measure(name, self.table.name, sql, " AND ".join(where), seen=f"{count} queries")

    def _where(self, name: str, uses: Sequence[Use], miners: Mapping[str, "_Miner"]) -> list[str] | None:
        """List the filters that are part of a measure, or give None if the log cannot tell."""
        where = self._defining(name, uses)
        beside = defaultdict(list)
        for other in (other for use in uses for other in use.beside):
            beside[other.table.name].append(other)
        for table, others in beside.items():
            if where is not None and table != self.table.name and len(others) == len(uses):
                tests = miners[table]._defining(name, others)
                written = [qualified(sql, others[0].table, self.schema) for sql in tests or ()]
                where = None if tests is None else where + written
        return where

    def _defining(self, name: str, uses: Sequence[Use]) -> list[str] | None:
        """List the tests of this table that go with a name. One that may be a coincidence gives None."""
        if any(self._read(sql) is None for sql in set.intersection(*({*use.tests} for use in uses))):
            return None
        where = []
        for test, written in self._having.items():
            if id(uses[0]) not in written and len(written) < 2:
                continue
            sql, always = self._sql(test), all(id(use) in written for use in uses)
            is_named = not set(terms(name)).isdisjoint(set(terms(sql)) - table_words(self.table))
            if self._is_usual(test, uses) or (always and (is_named or not test.is_selecting)):
                where.append(f"({sql})" if "or" in words(sql) else sql)
            elif always:
                return None
        return where

    def joins(self) -> Iterator[Join]:
        counts = Counter(join for use in self.all_uses for join in dict.fromkeys(use.joins))
        for join, count in counts.most_common():
            if count >= 2:
                yield Join(self.table.name, *join, f"{count} queries")
