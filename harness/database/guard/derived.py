"""Finds in the catalog what is computed or copied from what, so that a denial can follow the data."""

from collections.abc import Collection, Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from harness.database.catalog import Catalog
from harness.database.engines.profile import Derivation, Relation
from harness.database.engines.rules import rules_of
from harness.database.lexer import bracketed

WHOLE_ROWS = "\0"
Write = tuple[str, str | None, list[str]]
"""A table's name, one of its columns or None for any, and the text that gives the value."""


class Link(NamedTuple):
    """A `Derivation` whose relations have been looked up."""

    relation: Relation
    column: str | None
    source: Relation
    names: Collection[str] | None
    is_key: bool = False
    """A foreign key repeats a denied column, but says nothing of a denied table's other columns."""


def links(catalog: Catalog, with_keys: bool) -> Iterator[Link]:
    """Yield generated columns, full-text indexes, what triggers write, and foreign keys."""
    pieces, profile = rules_of(catalog.dialect).lexer.pieces, catalog.profile
    rows = catalog.rows(profile.derivations)
    lexed = (Derivation(key, column, source, text and pieces(text)) for key, column, source, text in rows)
    for key, column, source, names in profile.read_derivations(rows) if profile.read_derivations else lexed:
        if key in catalog.by_key and source in catalog.by_key:
            yield Link(catalog.by_key[key], column and column.lower(), catalog.by_key[source], names)
    named: dict[str, list[Relation]] = {}
    for relation in catalog.by_key.values():
        named.setdefault(relation.name.lower(), []).append(relation)
    for key, text in catalog.rows(profile.triggers):
        if (table := catalog.by_key.get(key)) and not table.is_view:
            yield from _trigger(catalog, table, text, named)
    if with_keys:
        yield from _foreign_keys(catalog)


def _foreign_keys(catalog: Catalog) -> Iterator[Link]:
    tables = {relation.label: relation for relation in catalog.relations if not relation.is_view}
    for table in catalog.schema(list(tables.values())).tables:
        for key in table.foreign_keys:
            for column, target in zip(key.columns, key.references, strict=True):
                yield Link(
                    tables[table.name], column.lower(), tables[key.table], [target.lower()], is_key=True
                )


def _trigger(
    catalog: Catalog, table: Relation, text: str, named: dict[str, list[Relation]]
) -> Iterator[Link]:
    """Read a trigger by its words, since its body is in a procedural language that sqlglot cannot parse."""
    lexer = rules_of(catalog.dialect).lexer
    variables: dict[str, set[str]] = {}
    conditions: list[str] = []
    for statement in map(lexer.pieces, lexer.statements(text)):
        conditions += _conditions(statement)
        for variable in _assigned(statement):
            variables[variable] = _expanded(statement, variables)
        for name, column, value in _writes(statement, table.name.lower()):
            if name not in named:
                continue
            words = _expanded([*value, *conditions], variables)
            others = [r for word in words - {name} for r in named.get(word, ()) if "from" in words]
            namesakes = [relation for relation in named[name] if relation.namespace.lower() in statement]
            targets = namesakes or [r for r in named[name] if r == table or r.rank is not None] or named[name]
            for target in targets:
                if column or target not in catalog.family(table):  # Else it only routes rows to a child.
                    names = None if WHOLE_ROWS in words else words
                    yield from (Link(target, column, source, names) for source in (table, *others))


def _conditions(pieces: list[str]) -> Iterator[str]:
    """Yield the words of each IF and WHEN, on which the writes after it may depend."""
    for place, piece in enumerate(pieces):
        if piece in ("if", "elsif", "elseif", "when"):
            yield from takewhile(lambda word: word not in ("then", "begin"), pieces[place + 1 :])


def _assigned(pieces: list[str]) -> Iterator[str]:
    """Yield the variables that a statement sets, with `:=`, `SELECT ... INTO` or `FOR ... IN`."""
    for place, piece in enumerate(pieces[1:-1], 1):
        earlier = pieces[place - 2] if place > 1 else ""
        if (pieces[place : place + 2] == [":", "="] and earlier != ".") or (earlier, piece) == ("for", "in"):
            yield pieces[place - 1]
        elif piece == "into" and pieces[place - 1] != "insert" and "select" in pieces[:place]:
            yield from filter(str.isidentifier, takewhile("from".__ne__, pieces[place + 1 :]))


def _expanded(pieces: list[str], variables: dict[str, set[str]]) -> set[str]:
    """Give the words that a value depends on, with `WHOLE_ROWS` if it reads columns that it does not name."""
    pairs = pairwise([*pieces, ""])
    whole = any(
        (a in ("new", "old") and b != ".") or (b == "*" and a in ("select", ".", ",")) for a, b in pairs
    )
    return set(pieces).union([WHOLE_ROWS] * whole, *(variables.get(piece, ()) for piece in pieces))


def _writes(pieces: list[str], own: str) -> Iterator[Write]:
    if (upsert := ("key", "update")) in (pairs := list(pairwise(pieces))):  # MySQL's has no SET.
        pieces = [*pieces[: pairs.index(upsert)], "update", "set", *pieces[pairs.index(upsert) + 2 :]]
    for place, piece in enumerate(pieces):
        if piece == "into":
            yield from _inserts(pieces[place + 1 :])
        elif piece == "update" and "set" in pieces[place:] and pieces[place + 1] not in ("of", "on"):
            start = pieces.index("set", place)
            where = _outside_brackets(pieces, "where", start)
            rest = pieces[min(where, _outside_brackets(pieces, "from", start)) :]
            # An upsert names its table after INTO, and its `excluded` row holds all that it would insert.
            names = pieces[place + 1 : start] or [n for n, _, _ in _writes(pieces[:place], own)]
            for column, *value in bracketed(["(", *pieces[start + 1 : where]], 0):
                inserted = pieces[:place] if _proposed(value) - {column} else []
                for name in names:  # One of these words is the table's name.
                    yield name, None if column == "(" else column, [*value, *rest, *inserted]
        elif piece == "new" and (not place or pieces[place - 1] in ("begin", "then", "else", "set", ",")):
            rest = pieces[place + 1 :]
            if rest[:1] == ["."] and (rest[2:3] == ["="] or rest[2:4] == [":", "="]):
                yield own, rest[1], rest[3:]


def _proposed(value: list[str]) -> set[str]:
    """Give the columns that an upsert's value reads from the row that it would have inserted."""
    triples = zip(value, value[1:], value[2:], strict=False)
    return {name for *mark, name in triples if mark in (["excluded", "."], ["values", "("])}


def _outside_brackets(pieces: list[str], word: str, start: int) -> int:
    depth = 0
    for place, piece in enumerate(pieces[start:], start):
        depth += (piece == "(") - (piece == ")")
        if piece == word and not depth and pieces[place - 1] != "distinct":
            return place
    return len(pieces)


def _inserts(pieces: list[str]) -> Iterator[Write]:
    """Read what follows INTO. Values that are listed beside their columns are matched to them."""
    while pieces[1:2] == ["."]:
        pieces = pieces[2:]
    columns = bracketed(pieces, 1)
    values = bracketed(pieces, pieces.index("values") + 1) if "values" in pieces else []
    if columns and len(columns) == len(values):
        later = (at for at in range(pieces.index("values"), len(pieces)) if pieces[at - 2 : at] == [")", ","])
        for row in (values, *(bracketed(pieces, at) for at in later)):
            if len(row) == len(columns):
                yield from ((pieces[0], column[0], value) for column, value in zip(columns, row, strict=True))
    elif pieces:
        yield pieces[0], None, pieces[1:]
