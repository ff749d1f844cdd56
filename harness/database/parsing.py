"""One cached sqlglot parse, for the guard and for anyone else who reads the same SQL."""

from functools import lru_cache

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect as Grammar
from sqlglot.errors import SqlglotError

from harness.core.schema import Dialect


@lru_cache(maxsize=512)
def parse_query(sql: str, dialect: Dialect) -> exp.Expr | None:
    """The tree of a single statement, or None. The tree is shared: `.copy()` it before changing it."""
    try:
        trees = [
            t for t in Grammar.get_or_raise(dialect).parse(sql) if t and not isinstance(t, exp.Semicolon)
        ]
    except (SqlglotError, RecursionError):
        return None
    return trees[0] if len(trees) == 1 else None
