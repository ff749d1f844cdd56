"""Binds a piece of SQL to a schema, and tells whether its literals may be shown."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from sqlglot import exp

from harness.core.example import Question
from harness.core.schema import Column, Schema, Table
from harness.database import personal
from harness.database.guard.lexing import grammar
from harness.database.guard.parsing import parse_query
from harness.fragments.team.patterns import with_case_kept
from harness.intent.compiler.dialects import identifier, table_name
from harness.intent.keys import own_key
from harness.intent.lift import Unliftable, lift
from harness.intent.lift.values import operands
from harness.intent.tree import Term, amended, term, to_tree
from harness.search.text import words

_MAIL_DOMAIN = re.compile(r"%@[\w.-]+%?|%\+?(test|demo|example)\w*%", re.IGNORECASE)
_FULL_NAME = re.compile(r"[^\W\d_]+,? [^\W\d_][\w.' -]*")
_PEOPLE = re.compile(r"customer|client|user|person|people|employee|staff|agent|patient|member|student|owner")
_NAMING = frozenset({"name", "login", "username", "handle", "id"})


@dataclass(frozen=True)
class Bound:
    sql: str
    columns: tuple[tuple[Table, Column], ...]
    term: Term | None
    """None if the graph cannot express it, or it has a parameter. Only models are then given it."""


def bind(sql: str, table: Table, schema: Schema, condition: bool) -> Bound | None:
    """Lift a condition or a value of one table.

    Gives None if it names anything that the schema does not show, or holds a literal that looks personal.
    """
    if (node := _parsed(sql, schema)) is None or node.find(exp.Query):
        return None
    tables, owners = [table], {}
    node = node.transform(_without_enum_cast, copy=False)
    for name in list(node.find_all(exp.Column)):
        owner = _owner(name, table, schema)
        if owner is None or (column := owner.column(name.name)) is None:
            return None
        tables += [owner] * (owner not in tables)
        aliased = exp.column(exp.to_identifier(column.name, quoted=True), f"t{tables.index(owner)}")
        owners[id(aliased)] = owner, column
        node = aliased if name is node else node
        name.replace(aliased)
    if any(_looks_personal(literal, owners) for literal in node.find_all(exp.Literal)):
        return None
    found = None
    with suppress(Unliftable):
        found = _lifted(node, tables, schema, condition)
    return Bound(sql, tuple(dict.fromkeys(owners.values())), found)


def _lifted(node: exp.Expr, tables: list[Table], schema: Schema, condition: bool) -> Term | None:
    # As a value, a lifted condition is 0 where SQL's is NULL, and these three functions tell the two apart.
    for call in node.find_all(exp.Avg, exp.Count, exp.Coalesce):
        if call.this and isinstance(call.this.unnest(), exp.Predicate | exp.Connector | exp.Not):
            return None
    sources = ", ".join(f"{table_name(one, schema.dialect)} AS t{at}" for at, one in enumerate(tables))
    text = node.transform(with_case_kept, schema.dialect).sql(grammar(schema.dialect))
    query = f"SELECT 1 FROM {sources} WHERE {text}" if condition else f"SELECT {text} FROM {sources}"
    parts = to_tree(lift(query, schema, Question("")).graph).all("filter" if condition else "output")
    found = parts[0] if len(parts) == 1 else Term("and", {"of": parts}) if parts else None
    if found and found.op == "not" and found["of"].op == "eq" and found["of"]["right"].op == "true":
        return amended(found["of"], right=[term("false")])
    return found


def conjuncts(sql: str, schema: Schema) -> list[str]:
    """Split a condition at its ANDs."""
    node = _parsed(sql, schema)
    parts = operands(node, exp.And) if node else []
    return [part.sql(grammar(schema.dialect)) for part in parts] if parts[1:] else [sql] if sql else []


def qualified(sql: str, table: Table, schema: Schema) -> str:
    """Put a table's name before each column of a piece of SQL that `bind` accepts."""
    node, namespace = _parsed(sql, schema), table.namespace if table.name != table.bare_name else ""
    assert node
    for name in node.find_all(exp.Column):
        for key, part in (("table", table.bare_name), ("db", namespace)):
            name.set(key, exp.Var(this=identifier(part, schema.dialect)) if part else None)
    return node.sql(grammar(schema.dialect))


def _parsed(sql: str, schema: Schema) -> exp.Expr | None:
    tree = parse_query(f"SELECT ({sql}\n)", schema.dialect)
    if not isinstance(tree, exp.Select) or len(list(tree.iter_expressions())) != 1:
        return None
    return tree.expressions[0].this.copy() if isinstance(tree.expressions[0], exp.Paren) else None


def _without_enum_cast(node: exp.Expr) -> exp.Expr:
    is_enum = isinstance(node, exp.Cast) and node.to.this == exp.DataType.Type.USERDEFINED
    return node.this if is_enum and node.this.is_string else node


def _owner(name: exp.Column, table: Table, schema: Schema) -> Table | None:
    qualifier = ".".join(part.name for part in name.parts[:-1])
    return table if qualifier.lower() in ("", table.bare_name.lower()) else schema.table(qualifier)


def _looks_personal(literal: exp.Literal, owners: dict[int, tuple[Table, Column]]) -> bool:
    text = literal.name
    if not text.strip() or _MAIL_DOMAIN.fullmatch(text):
        return False
    if personal.has_sensitive_text([text]):
        return True
    test = literal.find_ancestor(exp.Predicate, exp.Case)
    if test is None or text in ("0", "1"):
        return False
    return any(_identifies(text, *owners[id(name)], test) for name in test.find_all(exp.Column))


def _identifies(text: str, table: Table, column: Column, test: exp.Expr) -> bool:
    """Whether a value that is compared with this column could point to a person."""
    names = [column.name, *_json_keys(test)]
    if column.personal or any(personal.is_sensitive_name(n) or personal.is_private_name(n) for n in names):
        return True
    said = words(column.name)
    is_naming = not _NAMING.isdisjoint(said[-1:]) or column.name == own_key(table)
    of_people = _PEOPLE.search(" ".join(said[:-1]) or table.bare_name.lower())
    is_role = said[-1:] == ["by"] or bool(said and _PEOPLE.fullmatch(said[-1]))
    is_full_name = _FULL_NAME.fullmatch(text) and text.istitle()
    return bool(is_role or (is_naming and of_people) or (is_full_name and not column.labels))


def _json_keys(test: exp.Expr) -> Iterator[str]:
    return (key.name for key in test.find_all(exp.JSONPathKey))
