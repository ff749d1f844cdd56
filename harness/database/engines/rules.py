"""What the guard must know of an engine's SQL. Each engine's folder has a `rules.py` with its `RULES`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Literal

from sqlglot import exp, tokenize
from sqlglot.tokens import Token

from harness.database.engines.profile import words
from harness.database.engines.registry import engine
from harness.database.lexer import Lexer

OTHERS_KEYWORDS = words("cube force install lock revoke rlike rollback rollup straight_join uncache xor")
"""Words that sqlglot reserves in every dialect, though most engines let a column or table have that name."""


@dataclass(frozen=True, kw_only=True)
class Rules:
    # Reading the text.
    lexer: Lexer
    plain_names: frozenset[str] = OTHERS_KEYWORDS
    """Keywords of sqlglot's that are ordinary names here."""
    rewrite: Callable[[list[Token], str], list[Token]] | None = None
    """Given the tokens and the text, respells syntax that sqlglot lacks. It must keep every name and call."""
    percent_limit: bool = False
    """Whether `LIMIT 10 %` is a share of the rows."""
    unsupported_words: frozenset[str] = words("TABLE")
    """Unquoted words, in capitals, that are refused unless they follow a dot or AS, or start the query."""
    unsupported_after_bracket: frozenset[str] = frozenset()
    """The same, for words that are harmless unless they follow `(`."""
    unsupported_nodes: tuple[type[exp.Expr], ...] = ()
    ambiguous_name: Callable[[exp.Expr], str | None] | None = None
    """Finds in a tree a name that is spelled in two ways, which some servers tell apart and others do not."""

    # Functions. The catalog says which of the others are safe.
    keyword_functions: frozenset[str] = frozenset()
    """Safe functions, and syntax written like a call, that the catalog does not list."""
    table_functions: frozenset[str] | None = frozenset()
    """Those that may stand in FROM; None where any safe function may."""
    builtin_schemas: frozenset[str] | None = None
    """If set, `schema.f()` in any other schema is a user's own function."""
    type_functions: frozenset[str] = frozenset()
    """Those that take a type's name as a string. They are refused while any enum is hidden."""
    field_calls: bool = False
    """Whether `x.f` means `f(x)` when `x` has no such column."""

    # Names.
    implicit_columns: frozenset[str] = frozenset()
    """Names that need no column behind them."""
    row_locators: frozenset[str] = frozenset()
    """Implicit columns that can reveal a real one, as SQLite's `rowid` does its key."""
    dummy_tables: frozenset[str] = frozenset()
    """Unquoted names in FROM that are no table, such as `dual`."""
    cte_visibility: Literal["always", "if_recursive", "recursive_term"] = "if_recursive"
    """When a WITH name hides a table from its own body and from earlier ones: always; in WITH RECURSIVE; or,
    for `recursive_term`, only from the second half of its own UNION in WITH RECURSIVE."""
    lateral_aliases: bool = False
    """Whether a select list can use its own aliases."""
    implicit_lateral: bool = False
    """Whether a subquery in FROM sees the tables before it, without LATERAL."""
    row_values: bool = False
    """Whether a table's alias, used as a value, is its whole row."""
    row_types: bool = False
    """Whether a table's name is also a type."""
    struct_fields: bool = False
    """Whether `column.field` reads a field."""
    in_table: bool = False
    """Whether `x IN name` reads a table."""
    expression_names: Literal["text", "function", "any"] = "text"
    """What an output with no alias is called: its own text; its outer function's name; or anything."""
    subquery_name: str | None = None
    """What a subquery with no alias is called, before any number."""
    double_quoted_strings: bool = False
    """Whether a double-quoted name that matches no column is read as a string."""
    views_search_own_schema: bool = False


def tokens_at(place: Token, text: str) -> list[Token]:
    """Make tokens for a `rewrite` to insert, all at the position of an existing one."""
    return [
        Token(t.token_type, t.text, place.line, place.col, place.start, place.end) for t in tokenize(text)
    ]


@cache
def rules_of(dialect: str) -> Rules:
    return engine(dialect).part("rules").RULES
