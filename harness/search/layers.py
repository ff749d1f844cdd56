"""Leaves out the raw and staging tables that another table replaces, unless a question needs them."""

from harness.core.schema import Schema, Table
from harness.search.text import terms, words

LAYERS = frozenset(
    terms("raw stg staging src source base int intermediate snap snapshot tmp temp backup old bronze landing")
)
_SHORT_FOR = {"stg": "staging", "snap": "snapshot history", "src": "source", "int": "intermediate"}


def is_upstream(table: Table) -> bool:
    """Whether a table's namespace, prefix or suffix says that it is raw, staged or a copy."""
    said = words(table.bare_name)
    is_snapshot = said[1:][-1:] == ["snapshot"]
    return is_snapshot or not LAYERS.isdisjoint(terms(" ".join([table.namespace, *said[:-1][:1]])))


def passed_over(schema: Schema, text: str) -> dict[str, str]:
    """Map each replaced table to its replacement, unless the text has a word that only such tables have."""
    replaced = [table for table in schema.tables if table.replaced_by]
    if not replaced:
        return {}
    asked = set(terms(text))
    own = asked.difference(*(_terms(table) for table in schema.tables if not table.replaced_by))
    layers = asked & LAYERS
    return {
        table.name: table.replaced_by
        for table in replaced
        if (own | layers).isdisjoint(_terms(table)) and table.name.lower() not in _dotted(text)
    }


def _terms(table: Table) -> list[str]:
    spelled = (_SHORT_FOR.get(word, "") for word in words(table.name))
    return terms(" ".join([table.name, *spelled, *(column.name for column in table.columns)]))


def _dotted(text: str) -> set[str]:
    return {word.strip(".,;?!()`\"'") for word in text.lower().split() if "." in word or "_" in word}
