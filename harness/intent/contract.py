"""The contract as a model meets it: a strict JSON schema, a short guide, and graphs written out."""

import json
from typing import Any

from harness.core.graph import Graph
from harness.core.schema import Schema
from harness.intent.names import column_names
from harness.intent.tree import Term, to_tree
from harness.intent.vocabulary import MANY, OPS, QUERIES, SELECTS, Op, Role, Sort, ops_of

Json = dict[str, Any]

MAX_ENUMERATED = 250
"""OpenAI allows 1,000 enum values in all, and limits the characters of an enum longer than this."""

_GUIDE = """\
Write what the question asks as a JSON graph, with no SQL. A node is {{"op": ..., role: child}}. A column is \
"table.column". A value is a number or {{"value": ..., "span": where the question or evidence says it}}.
Joins follow the keys: `source` holds only a table that nothing else names, a query (read by \
{{"field": n}}), or a join that the keys leave open. `other` is a second copy of a table. \
`highest` keeps one row. The ops, with their roles:
{signatures}
Most graphs are one select, with empty lists for what the question does not ask. Examples, on other tables:

Question: Which Oslo shop has the most orders?
{{"graph":{{"op":"select","output":["shop.name"],"filter":[{{"op":"eq","left":"shop.city","right":\
{{"value":"Oslo","span":{{"source":"question","start":6,"text":"Oslo"}}}}}}],"group":["shop.id"],\
"order":[{{"op":"highest","of":{{"op":"count","of":null,"filter":null}}}}],"source":["orders"]}}}}

Question: How many orders are over 50?
{{"graph":{{"op":"select","output":[{{"op":"count","of":"orders.id","filter":null}}],"filter":\
[{{"op":"gt","left":"orders.total","right":50}}],"group":[],"order":[],"source":[]}}}}

Question: List the name and city of each shop.
{{"graph":{{"op":"select","output":["shop.name","shop.city"],"filter":[],"group":[],"order":[],\
"source":[]}}}}"""

_COMMON = """select select_distinct eq ne gt ge lt le between one_of contains starts in_year is_null not_null
within absent or not count sum avg min max count_distinct asc desc highest lowest highest_ties first add
subtract multiply ratio percent year if join left_join except intersect union"""
"""The ops that the guide spells out. The JSON schema holds them all."""


def guide() -> str:
    """The contract in a few lines, for a prompt."""
    by_roles: dict[str, list[str]] = {}
    for name in _COMMON.split():
        by_roles.setdefault(", ".join(role.name for role in OPS[name].roles), []).append(name)
    return _GUIDE.format(signatures="\n".join(f"{' '.join(ops)}: {key}" for key, ops in by_roles.items()))


def json_schema(schema: Schema | None = None) -> Json:
    """What a model writes, under OpenAI's strict rules. A small schema's names are the only ones allowed."""
    columns = list(column_names(schema)) if schema else []
    listed = schema is not None and 0 < len(columns) <= MAX_ENUMERATED and all(map(_plain, columns))
    span = _object(
        source={"type": "string", "enum": ["question", "evidence"]},
        start={"type": "integer"},
        text={"type": "string"},
    )
    definitions: Json = {
        "name": {"type": "string"} | ({"enum": columns} if listed else {}),
        "table": {"type": "string"} | ({"enum": list(schema.names)} if schema and listed else {}),
        "literal": _any(
            {"type": "number"},
            _object(value=_any({"type": "string"}, {"type": "number"}), span=_any(span, {"type": "null"})),
        ),
        "column": _any(
            _ref("name"),
            _object(candidates={"type": "array", "items": _ref("name"), "minItems": 1, "maxItems": 3}),
            _object(field={"type": "integer"}),
            *_nodes(ops_of("column")),
        ),
        "query": _any(*_nodes(ops_of("query"))),
        "condition": _any(*_nodes(ops_of("condition"))),
        "order": _any(*_nodes(ops_of("order"))),
        "source": _any(_ref("table"), *_nodes(_only("source")), _ref("query")),
        "value": _any(_ref("column"), _ref("literal"), *_nodes(_only("value")), _ref("query")),
    }
    return _object(graph=_ref("query")) | {"$defs": definitions}


def _plain(name: str) -> bool:
    """Strict mode refuses an enum value that needs an escape."""
    return name.isprintable() and not {'"', "\\"} & set(name)


def _object(**properties: Json) -> Json:
    required = list(properties)
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _any(*choices: Json) -> Json:
    return {"anyOf": list(choices)}


def _ref(name: str) -> Json:
    return {"$ref": f"#/$defs/{name}"}


def _only(sort: Sort) -> tuple[Op, ...]:
    return tuple(op for op in ops_of(sort) if op.sorts == (sort,))


def _nodes(ops: tuple[Op, ...]) -> list[Json]:
    """One object for all the ops that share their roles."""
    by_roles: dict[tuple[Role, ...], list[str]] = {}
    for op in ops:
        if op.holds is None:
            by_roles.setdefault(op.roles, []).append(op.name)
    return [
        _object(op={"type": "string", "enum": names}, **{role.name: _slot(role) for role in roles})
        for roles, names in by_roles.items()
    ]


def _slot(role: Role) -> Json:
    child = _ref(role.accepts)
    if role.most == MANY:
        return {"type": "array", "items": child} | ({"minItems": role.least} if role.least else {})
    return child if role.least else _any(child, {"type": "null"})


def render(graph: Graph) -> str:
    """A graph for a prompt: its root op, then one line for each child."""
    root = to_tree(graph)
    return "\n".join([root.op, *(f"  {role}: {describe(child)}" for role, child in root.edges())])


def describe(item: Term) -> str:
    """A term on one line, such as `gt(pet.kg, 9)`."""
    if item.candidates:
        return " | ".join(item.candidates)
    if item.op == "literal":
        return json.dumps(item.value, ensure_ascii=False)
    if item.op == "field":
        return f"field({item.value})"
    labelled = item.op in SELECTS or (item.op not in QUERIES and item.children.keys() & {"filter", "order"})
    parts = [f"{role}: {describe(child)}" if labelled else describe(child) for role, child in item.edges()]
    return f"{item.op}({', '.join(parts)})"
