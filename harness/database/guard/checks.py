"""The guard's rules in order. The first to refuse gives the reason."""

from collections.abc import Collection
from functools import lru_cache

from sqlglot import exp

from harness.core.schema import Dialect
from harness.database.engines.profile import Relation
from harness.database.guard import denials, functions, names, statement
from harness.database.guard.query import Permissions, Query
from harness.database.guard.refusal import Refusal
from harness.database.guard.statement import Statement

TEXT_RULES = (
    statement.is_one_statement,
    statement.is_a_query,
    statement.only_reads,
    statement.has_no_unsupported_words,
    statement.keeps_every_subquery,
    statement.spells_names_one_way,
)
VIEW_RULES = (denials.tables_are_allowed, functions.functions_only_compute, denials.hidden_columns_are_unused)
NAME_RULES = (
    *VIEW_RULES,
    denials.hidden_columns_are_not_returned,
    denials.types_are_not_tables,
    denials.types_are_not_hidden,
    names.columns_exist,
    denials.role_may_read,  # Last, since it ends a repair loop.
)


@lru_cache(maxsize=64)  # A draft is validated, reviewed, and then checked again as it runs.
def check_text(sql: str, dialect: Dialect) -> Statement:
    """Run the rules that need no database, so that a write is refused before one is contacted."""
    text = Statement(sql, dialect)
    for rule in TEXT_RULES:
        rule(text)
    return text


def check_names(text: Statement, access: Permissions, linked: Collection[str] | None) -> list[Relation]:
    """Run the rules that need the catalog, and give the relations that the query reads."""
    query = Query(text, access, linked)
    for rule in NAME_RULES:
        rule(query)
    return [relation for relation in query.tables.values() if relation]


def hidden_in_view(view: Relation, access: Permissions) -> set[str]:
    """Give a view's columns that hold denied data. Raises `Refusal` if its rows depend on any."""
    described = access.catalog.describe(view)
    text = Statement(described.definition or "", access.catalog.dialect)
    statement.keeps_every_subquery(text)
    statement.spells_names_one_way(text)
    query = Query(text, access, view=view)
    for rule in VIEW_RULES:
        rule(query)
    if not (result := query.result).hidden:
        return set()
    if result.order and len(result.order) == len(described.names):
        return {own for own, name in zip(described.names, result.order, strict=True) if name in result.hidden}
    if isinstance(text.tree.this, exp.Schema):
        raise Refusal("unsupported", "Its list of columns cannot be matched to its query's.")
    return {name for name in described.names if text.engine.fold(name) not in result.columns}
