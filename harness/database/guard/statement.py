"""The guard's first rules, which need only the text. A write stops here, before any database is contacted."""

from bisect import bisect
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from sqlglot import exp
from sqlglot.tokens import Token, TokenType

from harness.core.schema import Dialect
from harness.database.engines.registry import engine
from harness.database.engines.rules import rules_of
from harness.database.guard.lexing import tokenize
from harness.database.guard.parsing import in_context, parse_verbatim
from harness.database.guard.refusal import Refusal, shown

ONE_QUERY = "Write one SELECT query."
QUERY_STARTS = {"SELECT", "WITH", "(", "VALUES", "FROM", "TABLE"}
WRITES = (exp.DML, exp.DDL, exp.Into, exp.Lock, exp.Command, exp.Drop, exp.Alter)
PARAMETERS = (exp.Placeholder, exp.Parameter)
INDIRECT: dict[type[exp.Expr], str] = {
    exp.Operator: "OPERATOR(...)",
    exp.ObjectIdentifier: "a cast to a catalog type",
    exp.Pivot: "PIVOT",
}
SUBQUERY_STARTS = (TokenType.SELECT, TokenType.WITH, TokenType.FROM)
HARMLESS_AFTER = (TokenType.SEMICOLON, TokenType.DOT, TokenType.ALIAS)


class Statement:
    def __init__(self, sql: str, dialect: Dialect) -> None:
        self.sql, self.dialect, self.engine, self.rules = sql, dialect, engine(dialect), rules_of(dialect)
        tokens = tokenize(sql, dialect)
        self.tokens = self.rules.rewrite(tokens, sql) if self.rules.rewrite else tokens

    @cached_property
    def tree(self) -> exp.Expr:
        return parse_verbatim(self.tokens, self.sql, self.dialect)

    @property
    def body(self) -> str:
        """The one statement as it was written, less the empty ones around it, which some drivers reject."""
        if ";" not in self.sql:
            return self.sql.rstrip(" \t\r\n")
        first = next(token.start for token in self.tokens if token.token_type is not TokenType.SEMICOLON)
        ends = [token.start for token in self.tokens if token.token_type is TokenType.SEMICOLON]
        start = max((end + 1 for end in ends if end < first), default=0)
        return self.sql[start : min((end for end in ends if end > first), default=None)].rstrip(" \t\r\n")

    def written(self, token: Token) -> str:
        """Give a token's text with its quotes, if it has any."""
        return self.sql[token.start : token.end + 1]

    def is_bare(self, column: exp.Column) -> bool:
        """Whether a column stands alone. sqlglot drops a `+` before one, but engines do not."""
        start = column.parts[0].meta.get("start")
        return isinstance(column.this, exp.Identifier) and start is not None and start not in self._after_plus

    @cached_property
    def _after_plus(self) -> set[int]:
        return {token.start for before, token in pairwise(self.tokens) if before.token_type is TokenType.PLUS}


def is_one_statement(statement: Statement) -> None:
    ends = [True, *(token.token_type is TokenType.SEMICOLON for token in statement.tokens)]
    count = sum(before and not here for before, here in pairwise(ends))
    if count == 0:
        raise Refusal("empty", f"There is no SQL to run. {ONE_QUERY}")
    if count > 1:
        raise Refusal("multiple_statements", f"There are {count} statements. {ONE_QUERY}")


def is_a_query(statement: Statement) -> None:
    first = statement.written(next(t for t in statement.tokens if t.token_type is not TokenType.SEMICOLON))
    if first.upper() not in QUERY_STARTS:
        raise Refusal(
            "not_a_query", f"Only reading is allowed, and {shown(first)} starts no query. {ONE_QUERY}"
        )
    if not isinstance(statement.tree, (exp.Query, exp.Values)):
        raise Refusal("not_a_query", f"Only reading is allowed, and this statement is no query. {ONE_QUERY}")


def only_reads(statement: Statement) -> None:
    for node in statement.tree.find_all(
        *WRITES, *PARAMETERS, *INDIRECT, *statement.rules.unsupported_nodes, bfs=False
    ):
        if isinstance(node, WRITES):
            part = "a FOR clause" if isinstance(node, exp.Lock) else node.key.upper()
            raise Refusal("write", f"Only reading is allowed, and {part} writes or locks. Remove it.")
        if isinstance(node, PARAMETERS):
            raise Refusal("parameter", "The query has a placeholder. Write the value itself.")
        if not isinstance(node, exp.Pivot) or node.this:  # PIVOT after a table in FROM is checked later.
            raise _unsupported(INDIRECT.get(type(node), node.key.upper()))


def has_no_unsupported_words(statement: Statement) -> None:
    anywhere, after_bracket = statement.rules.unsupported_words, statement.rules.unsupported_after_bracket
    text = statement.sql.upper()
    if not any(word in text for word in (*anywhere, *after_bracket)):
        return
    for before, token, _ in in_context(statement.tokens):
        word = token.text.upper()
        is_listed = word in anywhere or (word in after_bracket and before.text == "(")
        if is_listed and before.token_type not in HARMLESS_AFTER and statement.written(token).upper() == word:
            raise _unsupported(word)


def keeps_every_subquery(statement: Statement) -> None:
    """Refuse a subquery that is not in the tree. sqlglot drops some arguments that it does not expect."""
    if spans := list(_subquery_spans(statement.tokens)):
        nodes = statement.tree.find_all(exp.Identifier, exp.Literal, exp.Anonymous)
        places = sorted(node.meta.get("start", 0) for node in nodes)
        if any(bisect(places, start) == bisect(places, end) for start, end in spans):
            raise _unsupported("a subquery")


def _subquery_spans(tokens: list[Token]) -> Iterator[tuple[int, int]]:
    """Where each bracketed query that has a FROM starts and ends in the text."""
    opened: list[tuple[int, Token]] = []
    last_from = -1
    for _, token, after in in_context(tokens):
        if token.token_type is TokenType.L_PAREN:
            opened.append((token.start, after))
        elif token.token_type is TokenType.FROM:
            last_from = token.start
        elif token.token_type is TokenType.R_PAREN and opened:
            start, first = opened.pop()
            if first.token_type in SUBQUERY_STARTS and last_from > start:
                yield start, token.start


def spells_names_one_way(statement: Statement) -> None:
    if statement.rules.ambiguous_name and (name := statement.rules.ambiguous_name(statement.tree)):
        reason = f"{shown(name)} is written in two ways that a server may tell apart. Write it one way."
        raise Refusal("unsupported", reason)


def _unsupported(syntax: str) -> Refusal:
    return Refusal("unsupported", f"The guard cannot check {syntax} here. Use plain SELECT ... FROM syntax.")
