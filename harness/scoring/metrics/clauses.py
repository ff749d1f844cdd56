"""The ORDER BY and LIMIT of a query, found in its own text.

Queries that probe a gold query are spliced from that text and never regenerated from a tree, because
regenerating can change a result.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from sqlglot.tokens import Token, TokenType

from harness.core.schema import Dialect
from harness.database.guard.lexing import tokenize
from harness.database.guard.refusal import Refusal

_SORTS_OR_PAGES = re.compile(r"\b(?:order|limit|offset|fetch)\b", re.IGNORECASE)
_PAGING = {TokenType.LIMIT, TokenType.OFFSET, TokenType.FETCH}
_COMPOUND = {TokenType.UNION, TokenType.EXCEPT, TokenType.INTERSECT}
_OPEN = {TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE}
_CLOSE = {TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE}
_DIRECTION = {"ASC", "DESC", "NULLS", "FIRST", "LAST"}


@dataclass(frozen=True)
class SortKey:
    text: str
    """The whole term, with its direction."""
    expression: str
    name: str | None
    """Set when the key is one word or number, which may then mean an output column."""
    descending: bool
    places_nulls: bool

    def position(self, columns: Sequence[str]) -> int | None:
        """The output column that the key names or numbers, from 0."""
        name = (self.name or "").lower()
        if name.isdecimal():
            return int(name) - 1 if 0 < int(name) <= len(columns) else None
        names = [column.lower() for column in columns]
        return names.index(name) if name and names.count(name) == 1 else None


@dataclass(frozen=True)
class Clauses:
    sql: str
    body: str
    """All that comes before ORDER BY and LIMIT."""
    keys: tuple[SortKey, ...]
    paged: bool
    """Whether LIMIT, OFFSET or FETCH keeps only some rows."""
    offset: int | None
    """None when it is not a literal."""
    select_end: int | None
    """Where in the body another output column could go; None for a compound query."""

    @property
    def order(self) -> str:
        """The terms of ORDER BY, or nothing."""
        return ", ".join(key.text for key in self.keys)


def outer_clauses(sql: str, dialect: Dialect) -> Clauses | None:
    """None if the text cannot be read, or plainly has neither clause."""
    tokens = _unwrapped(_tokens(sql, dialect))
    return _clauses(sql, tokens) if tokens else None


def paged_subqueries(sql: str, dialect: Dialect) -> Iterator[Clauses]:
    """Each subquery that has a LIMIT, as a query of its own under the CTEs that it can see."""
    tokens = _unwrapped(_tokens(sql, dialect))
    opened: list[int] = []
    ctes, in_ctes = "", bool(tokens) and tokens[0].token_type == TokenType.WITH
    for index, token in enumerate(tokens):
        if token.token_type == TokenType.L_PAREN:
            opened.append(index)
        elif token.token_type == TokenType.SELECT and not opened:
            in_ctes = False
        elif token.token_type == TokenType.R_PAREN and opened:
            inner = tokens[opened.pop() + 1 : index]
            if not inner or inner[0].token_type not in (TokenType.SELECT, TokenType.WITH):
                continue
            clauses = _clauses(sql, inner, ctes)
            if clauses.paged:
                yield clauses
            if in_ctes and not opened:
                ctes = _text(sql, tokens[: index + 1]) + " "


def _tokens(sql: str, dialect: Dialect) -> list[Token]:
    if not _SORTS_OR_PAGES.search(sql):
        return []
    try:
        return [token for token in tokenize(sql, dialect) if token.token_type != TokenType.SEMICOLON]
    except Refusal:
        return []


def _unwrapped(tokens: list[Token]) -> list[Token]:
    while len(tokens) > 2 and tokens[0].token_type == TokenType.L_PAREN and not _top_level(tokens):
        tokens = tokens[1:-1]
    return tokens


def _top_level(tokens: Sequence[Token]) -> list[tuple[int, TokenType]]:
    """The place and type of each token that no bracket encloses."""
    found, depth = [], 0
    for index, token in enumerate(tokens):
        if token.token_type in _OPEN:
            depth += 1
        elif token.token_type in _CLOSE:
            depth -= 1
        elif depth == 0:
            found.append((index, token.token_type))
    return found


def _text(sql: str, tokens: Sequence[Token]) -> str:
    return sql[tokens[0].start : tokens[-1].end + 1] if tokens else ""


def _clauses(sql: str, tokens: Sequence[Token], prefix: str = "") -> Clauses:
    top = _top_level(tokens)
    paging = next((at for at, kind in top if kind in _PAGING and _starts_paging(tokens, at)), len(tokens))
    order = next((at for at, kind in top if kind == TokenType.ORDER_BY and at < paging), paging)
    ends = [order, *(at for at, kind in top if kind == TokenType.COMMA and order < at < paging), paging]
    source = next((at for at, kind in top if kind == TokenType.FROM), order)
    compound = any(kind in _COMPOUND for _, kind in top)
    return Clauses(
        sql=prefix + _text(sql, tokens),
        body=prefix + _text(sql, tokens[:order]),
        keys=tuple(_sort_key(sql, tokens[a + 1 : b]) for a, b in pairwise(ends) if a + 1 < b),
        paged=paging < len(tokens),
        offset=_offset(tokens[paging:]),
        select_end=None if compound else len(prefix + _text(sql, tokens[:source])),
    )


def _starts_paging(tokens: Sequence[Token], at: int) -> bool:
    """SQLite lets a column be called `offset`, so the word alone is not enough."""
    if tokens[at].token_type == TokenType.LIMIT:
        return True
    following = tokens[at + 1].text.upper() if at + 1 < len(tokens) else ""
    return following.isdecimal() or following in ("(", "FIRST", "NEXT")


def _sort_key(sql: str, tokens: Sequence[Token]) -> SortKey:
    words = [_text(sql, [token]).upper() for token in tokens]
    end = len(tokens)
    while end > 1 and words[end - 1] in _DIRECTION and words[end - 2] != ".":
        end -= 1
    name = tokens[0].text if end == 1 else None
    return SortKey(
        _text(sql, tokens), _text(sql, tokens[:end]), name, "DESC" in words[end:], "NULLS" in words[end:]
    )


def _offset(paging: Sequence[Token]) -> int | None:
    words = [token.text.upper() for token in paging]
    if any(word in ("(", "+", "*", "/") for word in words):
        return None if "OFFSET" in words or "," in words else 0
    for word, following in pairwise(words):
        if word == "OFFSET" or following == ",":
            number = following if word == "OFFSET" else word
            return int(number) if number.isdecimal() else None
    return 0
