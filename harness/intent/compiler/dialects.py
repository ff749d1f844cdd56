"""Translate templates from SQLite's dialect, and write names, by each engine's `Spelling`."""

import re
from functools import lru_cache

from harness.core.schema import Dialect, Table
from harness.database.engines.registry import DEFAULT, engine
from harness.database.engines.spelling import spelling
from harness.intent.errors import Misfit
from harness.intent.forms import FORMS

_PORTABLE = re.compile(r"\{(\w+:(query|table)|rows(:\w+)?)\}|^ORDER BY|(ASC|DESC)$")
_SLOT = re.compile(r"\{[^}]*\}")
_RESERVED = """add all alter analyse analyze and anti any array as asc asof asymmetric at authorization
autoincrement between binary both by case cast check collate collation column commit concurrently constraint
create cross current_catalog current_date current_role current_schema current_time current_timestamp
current_user default deferrable delete desc describe distinct do drop else end escape except exists false
fetch filter for foreign freeze from full glob grant group having if ilike in index indexed initially inner
insert intersect interval into is isnull join lambda lateral leading left like limit localtime localtimestamp
match natural not nothing notnull null offset on only or order outer over overlaps partition pivot placing
positional primary qualify raise references regexp returning right rollback select semi session_user set show
similar some summarize symmetric table tablesample then to trailing transaction true union unique unpack
unpivot update user using values variadic verbose when where window with xor"""


def translated(template: str, dialect: Dialect) -> str:
    own = next((text for kind, text in spelling(dialect).forms.items() if FORMS[kind] == template), None)
    text = own or (
        template if dialect == DEFAULT or _PORTABLE.search(template) else _transpiled(template, dialect)
    )
    for pattern, replacement in spelling(dialect).rewrites:
        text = re.sub(pattern, replacement, text)
    return text


def _transpiled(template: str, dialect: Dialect) -> str:
    import sqlglot

    if " OVER (" in template:  # Its orderings are slots, to which sqlglot would add SQLite's NULL order.
        return template
    slots = _SLOT.findall(template)
    masked = _SLOT.sub(lambda slot: f"slot{slots.index(slot.group())}x", template)
    try:
        (text,) = sqlglot.transpile(masked, read=DEFAULT, write=engine(dialect).grammar)
    except (sqlglot.errors.SqlglotError, ValueError):
        raise Misfit(f"the template {template!r} is not SQL") from None
    return re.sub(r"slot(\d+)x", lambda mask: slots[int(mask[1])], text)


@lru_cache(maxsize=2**14)
def identifier(name: str, dialect: Dialect) -> str:
    """Write a name, in quotes only where an engine needs them."""
    own, word = spelling(dialect), name.lower()
    plain = re.fullmatch(own.plain_name, name, re.ASCII) and not (
        word in _RESERVED.split() or own.reserved(word)
    )
    return name if plain else engine(dialect).quote(name)


def table_name(table: Table, dialect: Dialect) -> str:
    """Write a table's name with its namespace, unless that is the default one."""
    parts = (table.name,) if table.name == table.bare_name else (table.namespace, table.bare_name)
    return ".".join(identifier(part, dialect) for part in parts)
