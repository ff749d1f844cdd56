"""A set of parts as one query: how its tables join, what it groups by, and its graph."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from harness.distilled.checking.glossary import Entity
from harness.distilled.checking.lexicon import DISTINCT
from harness.distilled.checking.parts import Part, Role
from harness.distilled.checking.wording import Wording
from harness.intent.keys import Instance, Link
from harness.intent.names import mentions
from harness.intent.tree import Term, amended, distinct, is_aggregate, named, term

_IDENTIFYING = {"name", "email", "sku", "number"}
_RELATIVES = ("with", "who", "that", "which", "whose", "having")


class Draft:
    def __init__(self, wording: Wording, parts: Sequence[Part]) -> None:
        self.wording, self.parts = wording, parts
        self.read = list(dict.fromkeys(part.table for part in parts if part.table))
        self.shown = self.having("group") + self.having("output")
        self.subjects = [part for part in self.shown if not part.aggregated]
        self.measures = [part for part in self.shown if part.aggregated]
        self.filters, self.orders = self.having("filter"), self.having("order")
        self.sums_up = any(part.aggregated for part in parts)

    def having(self, role: Role) -> list[Part]:
        return [part for part in self.parts if part.role == role]

    @cached_property
    def links(self) -> list[Link] | None:
        """The joins that the compiler will make. None if it finds none, or more than one for two tables."""
        glossary = self.wording.glossary
        pairs = glossary.keys.infer([Instance(table.name) for table in self.read], ())
        found = [
            glossary.keys.between(one.instance.table, other.instance.table) for one, other in pairs or ()
        ]
        if pairs is None or any(
            more or link not in glossary.tables[link.child].parents for link, *more in found
        ):
            return None
        return list(dict.fromkeys(links[0] for links in found))

    @cached_property
    def tables(self) -> list[Entity]:
        """Those that it reads, and those that join them."""
        joined = (name for link in self.links or () for name in (link.child, link.parent))
        return list(dict.fromkeys([*self.read, *map(self.wording.glossary.tables.__getitem__, joined)]))

    @cached_property
    def grain(self) -> Entity | None:
        """The table with one row for each row of the join. None if the join repeats every table's rows."""
        parents = {link.parent for link in self.links or ()}
        roots = [table for table in self.tables if table.name not in parents]
        return roots[0] if len(roots) == 1 and self.links is not None else None

    @cached_property
    def ranked(self) -> list[Entity]:
        """The tables whose rows are the groups, as in "the country of the customer with the most orders"."""
        ends = ((p.table, self.wording.word(max(p.shared) + 1)) for p in self.having("table"))
        by_aggregate = any(part.aggregated for part in (*self.filters, *self.orders))
        shown = [part.table for part in self.subjects if part.table is not self.grain]
        return [
            table for table, word in ends if by_aggregate and table and table in shown and word in _RELATIVES
        ]

    @property
    def cost(self) -> float:
        """How loosely the words match, plus one for each table."""
        by_table = {part.table: part.cost for part in self.having("table")}
        return (
            sum(part.cost for part in self.parts if part.role != "table")
            + sum(by_table.values())
            + len(self.tables)
        )

    def is_named(self, table: Entity | None) -> bool:
        """Whether a word names the table, and does not stand for a cell."""
        cells = [cell for cell in self.wording.cells for part in self.filters if cell.column is part.column]
        naming = self.wording.tables.get(table) if table else None
        return bool(naming and naming.heads.difference(*(cell.places for cell in cells)))

    def is_singled_out(self, table: Entity | None) -> bool:
        """Whether a filter picks a row of the table by its name or its key."""
        columns = (
            part.column for part in self.filters if part.table is table and part.op in ("eq", "one_of")
        )
        return any(
            one and (one in (one.table.key, one.table.label) or _IDENTIFYING & {*one.words})
            for one in columns
        )

    def is_meant(self, table: Entity | None) -> bool:
        """Whether the question names the table, or one of its rows."""
        return self.is_named(table) or self.is_singled_out(table)

    def tree(self) -> Term:
        outputs, tests, orders = (
            self._shown(self.shown),
            [*map(self._term, self.filters)],
            [*map(self._term, self.orders)],
        )
        if outputs[-1].op == "percent":
            outputs[-1], tests = term("percent", term("count", None, tests[0]), term("count")), []
        tests = [one for test in tests for one in (test.all("of") if test.op == "and" else [test])]
        if not self.subjects and any(map(is_aggregate, tests)):  # "How many plans have over 5 users?"
            counted = self.measures[0].table
            assert counted and counted.key
            groups = self._select("select", [counted.key.term], tests, [counted.key.term], [])
            return term("select", term("count"), [], [], [], groups)
        for limit in self.having("limit"):
            ranking = term("desc" if orders[0].op in ("highest", "desc") else "asc", orders[0]["of"])
            orders = [ranking, self._term(limit)]
        op = "select_distinct" if self._would_repeat() else "select"
        return self._select(op, distinct(outputs), tests, self._groups() if self.sums_up else [], orders)

    def _groups(self) -> list[Term]:
        """Two rows may share a name, so a label is grouped with its key."""
        tables = [*self.ranked, *(part.table for part in self.subjects if part.kind == "label")]
        keys = [table.key.term for table in tables if table and table.key]
        return distinct([*keys, *self._shown(self.subjects)])

    def _shown(self, parts: Sequence[Part]) -> list[Term]:
        """The parts' terms, with the last name after a label that is a first name."""
        surnames = (part.table.surname if part.table and part.kind == "label" else None for part in parts)
        pairs = (
            [self._term(part), *([more.term] if more else [])]
            for part, more in zip(parts, surnames, strict=True)
        )
        return [item for pair in pairs for item in pair]

    def _would_repeat(self) -> bool:
        """Whether the query lists things of which the same one can come in many rows."""
        own = [part.kind for part in self.subjects if part.table is self.grain]
        of_rows = own and (own != ["text"] or len(self.subjects) > 1) and (own != ["time"] or not self.orders)
        unique = not DISTINCT.isdisjoint(self.wording.words)
        return (unique or not of_rows) and not (self.sums_up or self.having("limit"))

    def _select(self, op: str, *children: list[Term]) -> Term:
        query = term(op, *children)
        by_columns = mentions((child for _, child in query.edges()), self.wording.glossary.layout.schema)
        others = [table.name for table in self.read if Instance(table.name) not in by_columns]
        return amended(query, source=[named("table", name) for name in others])

    def _term(self, part: Part) -> Term:
        """The part's term. A count of a table whose rows the join repeats counts its distinct keys."""

        def counted(item: Term) -> Term:
            if item.op == "count" and part.table and part.table is not self.grain and part.table.key:
                return term("count_distinct", part.table.key.term)
            return replace(item, children={role: [*map(counted, of)] for role, of in item.children.items()})

        assert part.term
        return counted(part.term)
