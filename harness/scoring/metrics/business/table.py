"""A result as columns, each with what its heading and its SQL say about it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from types import NoneType
from typing import NamedTuple

from sqlglot import exp

from harness.core.result import Result
from harness.core.schema import Dialect
from harness.database.guard.parsing import parse_query
from harness.scoring.metrics.values import Cells, columns_of, plain_cells
from harness.search.text import phrase, terms, words

_FORMATTED = re.compile(r"%[\d,]*\.(\d+)f|\{:,?\.(\d+)f\}|^(?:FM)?[$L]?[90,G]+(?:[.D]([90]+))?%?$")
_TALLIES: dict[type, str] = {exp.Count: "count", exp.CountIf: "count", exp.Sum: "sum", exp.Avg: "avg"}
_CHOOSE_ROWS = (exp.Predicate, exp.Order, exp.ArgMax, exp.ArgMin)
_DENIAL = re.compile(r"\b(?:not|no(?! of\b)|non|without|never|out of) ")


class Reading(NamedTuple):
    """A gold column and an answer's column, in terms that can be compared for equality."""

    wanted: Cells
    given: Cells
    allowances: tuple[str, ...] = ()


@dataclass(frozen=True)
class Query:
    """A result's SQL, which is parsed only if a rule needs it."""

    sql: str | None
    dialect: Dialect
    width: int

    @cached_property
    def tree(self) -> exp.Expr | None:
        return parse_query(self.sql, self.dialect) if self.sql else None

    @cached_property
    def outputs(self) -> list[list[exp.Expr]]:
        """For each column, its own expression and those of the aliases that it reads."""
        tree = self.tree
        if not isinstance(tree, exp.Query):
            return [[]] * self.width
        if tree.is_star or len(tree.selects) != self.width:
            return [[tree]] * self.width
        aliases: dict[str, list[exp.Expr]] = {}
        for alias in tree.find_all(exp.Alias):
            aliases.setdefault(alias.alias.lower(), []).append(alias)
        outputs = []
        for select in tree.selects:
            found, unread = [select], dict(aliases)
            for expression in found:
                for column in expression.find_all(exp.Column):
                    found += unread.pop(column.name.lower(), [])
            outputs.append(found)
        return outputs


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    raw: Cells
    query: Query
    position: int

    @cached_property
    def cells(self) -> Cells:
        return plain_cells(self.raw)

    @cached_property
    def types(self) -> frozenset[type]:
        """The types of its cells, NULL aside."""
        return frozenset(map(type, self.cells)) - {NoneType}

    @cached_property
    def checksum(self) -> int:
        """Equal for columns that hold the same cells in any order."""
        return sum(map(hash, self.cells))

    def is_called(self, entry: int | str) -> bool:
        """Whether this is its name, or its position from 1."""
        return str(entry).lower() in (str(self.position + 1), self.name.lower())

    @property
    def is_numeric(self) -> bool:
        return bool(self.types) and self.types <= {int, float}

    @property
    def is_scalar(self) -> bool:
        """Whether it holds the only cell of its result."""
        return self.query.width == len(self.raw) == 1

    @property
    def is_stored(self) -> bool:
        return self.query.sql is None

    @cached_property
    def sql(self) -> str:
        return " ".join(expression.sql() for expression in self.query.outputs[self.position])

    @cached_property
    def is_labelled(self) -> bool:
        """Whether someone chose its heading. An engine names any other column by its SQL or its function."""
        outputs = self.query.outputs[self.position]
        if (
            outputs
            and not isinstance(outputs[0], exp.Alias | exp.Column)
            and outputs[0] is not self.query.tree
        ):
            return False
        return bool(self.name)

    @cached_property
    def terms(self) -> frozenset[str]:
        """The stems of its heading or, if nobody chose that, of its SQL."""
        outputs = self.query.outputs[self.position]
        text = outputs[0].sql() if outputs and not self.is_labelled else self.name
        # "Return" is a stop word of questions, but it is the subject of `return_rate`.
        return frozenset(terms(text)) | {"return"}.intersection(words(text))

    @property
    def is_denial(self) -> bool:
        """Whether its heading is a negative one, as `not_shipped` and `has_no_orders` are."""
        return self.is_labelled and bool(_DENIAL.search(phrase(self.name)))

    @cached_property
    def distinct(self) -> frozenset[object]:
        return frozenset(self.cells)

    @cached_property
    def tallies(self) -> frozenset[str]:
        """Which of `count`, `sum` and `avg` give its values, and do not just test, rank or pick rows."""
        return frozenset(_TALLIES[type(node)] for node in self._value_nodes if type(node) in _TALLIES)

    @property
    def is_rank(self) -> bool:
        return any(isinstance(node, exp.RowNumber | exp.Rank | exp.DenseRank) for node in self._value_nodes)

    @cached_property
    def _value_nodes(self) -> list[exp.Expr]:
        own = (one for one in self.query.outputs[self.position] if one is not self.query.tree)
        return [node for one in own for node in one.walk(prune=lambda node: isinstance(node, _CHOOSE_ROWS))]

    @cached_property
    def rounded_to(self) -> frozenset[int]:
        """Each number of decimals to which its SQL rounds something."""
        return frozenset(n for one in self.query.outputs[self.position] for n in _decimals(one))


def _decimals(expression: exp.Expr) -> Iterator[int]:
    for node in expression.walk(prune=lambda node: isinstance(node, exp.Avg)):
        if (decimals := _own_decimals(node)) is not None and (decimals := decimals + _shift(node)) >= 0:
            yield decimals


def _own_decimals(node: exp.Expr) -> int | None:
    if isinstance(node, exp.Round):
        digits = node.args.get("decimals")
        return (
            0 if digits is None else int(digits.name) if digits.is_int and digits.sql().isdecimal() else None
        )
    if isinstance(node, exp.Cast):
        sizes = [size.name for size in node.to.expressions]
        if node.to.is_type("decimal") and sizes and sizes[-1].isdecimal():
            return int(sizes[1]) if sizes[1:] else 0
        return 0 if node.to.is_type(*exp.DataType.INTEGER_TYPES) else None
    is_format = (
        isinstance(node, exp.Literal) and node.is_string and not isinstance(node.parent, exp.Predicate)
    )
    found = _FORMATTED.search(node.name) if is_format else None
    return int(found[1] or found[2] or len(found[3] or "")) if found else None


def _shift(node: exp.Expr) -> int:
    """How many decimals a rounded number gains from a power of ten beside it, as in `ROUND(x, 3) * 100`."""
    parent = node.parent
    if not isinstance(parent, exp.Mul | exp.Div):
        return _shift(parent) if isinstance(parent, exp.Paren) else 0
    other = parent.right if parent.left is node else parent.left
    power = re.fullmatch(r"1(0+)(?:\.0*)?", other.name) if isinstance(other, exp.Literal) else None
    return len(power[1]) * (1 if isinstance(parent, exp.Div) else -1) if power else 0


def read_columns(result: Result, dialect: Dialect) -> list[Column]:
    query = Query(result.sql, dialect, len(result.columns))
    cells = columns_of(result.rows) or [[]] * len(result.columns)
    return [Column(name, cells[at], query, at) for at, name in enumerate(result.columns)]
