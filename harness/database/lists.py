"""A policy's allow and deny lists, matched against names."""

import re
from collections.abc import Iterable
from functools import cache

from harness.database.dialect import Relation
from harness.database.settings import Policy


def table_passes(policy: Policy, relation: Relation) -> bool:
    return _passes(policy.allow_tables, policy.deny_tables, table_names(relation))


def column_passes(policy: Policy, relation: Relation, column: str) -> bool:
    return _passes(policy.allow_columns, policy.deny_columns, column_names(relation, column))


def is_named(policy: Policy, relation: Relation) -> bool:
    """Whether the allow list spells it out, rather than catching it with `*`."""
    return matches(tuple(entry for entry in policy.allow_tables if "*" not in entry), table_names(relation))


def table_names(relation: Relation) -> tuple[str, ...]:
    return relation.name, f"{relation.namespace}.{relation.name}"


def column_names(relation: Relation, column: str) -> tuple[str, ...]:
    return column, *(f"{table}.{column}" for table in table_names(relation))


def matches(entries: tuple[str, ...], spellings: Iterable[str]) -> bool:
    """`spellings` has one part, then two, and so on. An entry meets none with more parts than its own."""
    return any(_pattern(entries, dots).fullmatch(name) for dots, name in enumerate(spellings))


def _passes(allow: tuple[str, ...], deny: tuple[str, ...], spellings: tuple[str, ...]) -> bool:
    return (not allow or matches(allow, spellings)) and not (deny and matches(deny, spellings))


@cache
def _pattern(entries: tuple[str, ...], dots: int) -> re.Pattern[str]:
    plain = (entry.strip().replace('"', "") for entry in entries if entry.count(".") >= dots)
    choices = (".*".join(map(re.escape, entry.split("*"))) for entry in plain)
    return re.compile("|".join(choices) or "(?!)", re.IGNORECASE | re.DOTALL)
