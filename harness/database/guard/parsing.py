"""sqlglot's parser, bounded in time and depth, for the guard and for anyone else who reads SQL."""

import logging
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect as Grammar
from sqlglot.errors import ParseError
from sqlglot.tokens import Token, TokenType

from harness.core.schema import Dialect
from harness.database.engines.registry import engine
from harness.database.engines.rules import rules_of, tokens_at
from harness.database.guard.lexing import grammar, tokenize
from harness.database.guard.refusal import Refusal, shown

MAX_NESTING = 40
BOUNDARY = Token(TokenType.SEMICOLON, ";")
CONSTRUCTORS = ("ARRAY", "LIST")
INFIX = {TokenType.STAR, TokenType.SLASH, TokenType.MOD, TokenType.NOT}
OPENING, CLOSING = {TokenType.L_PAREN, TokenType.L_BRACKET}, {TokenType.R_PAREN, TokenType.R_BRACKET}
# sqlglot backtracks, exponentially: it reads `date(...)` as a type and then as a call, and reads twice
# what follows LIMIT, OFFSET or a JOIN with no ON.
TRIED_TWICE = {TokenType.JOIN, TokenType.LIMIT, TokenType.OFFSET}
SETTLING = {TokenType.ON, TokenType.USING, TokenType.WHERE, TokenType.SELECT}
MAX_READS = 500_000
# A backstop for any other backtracking. It would not do alone, since literals and names are not counted.
NODES, NODES_PER_TOKEN = 30_000, 3

# It warns on stderr, quoting the text, whenever it meets a statement that it does not know.
logging.getLogger("sqlglot").setLevel(logging.ERROR)


@lru_cache(maxsize=512)
def parse_query(sql: str, dialect: Dialect) -> exp.Expr | None:
    """Parse a single statement, or give None. The tree is shared: `.copy()` it before changing it."""
    try:
        return _parse(tokenize(sql, dialect), sql, dialect, grammar(dialect))
    except Refusal:
        return None


def in_context(tokens: list[Token]) -> Iterator[tuple[Token, Token, Token]]:
    """Yield each token, between the one before it and the one after."""
    return zip([BOUNDARY, *tokens], tokens, [*tokens[1:], BOUNDARY], strict=False)


def parse_verbatim(tokens: list[Token], sql: str, dialect: Dialect) -> exp.Expr:
    """Parse one statement, leaving each ordinary call as an `Anonymous` node.

    sqlglot's own nodes rename functions, and turn some arguments into keywords or drop them.
    """
    rules = rules_of(dialect)
    for before, token, after in in_context(tokens):
        kind, following = token.token_type, after.token_type
        if kind is TokenType.R_PAREN:
            token.comments = [exp.SQLGLOT_ANONYMOUS]
        elif kind is TokenType.MOD and (following is TokenType.NUMBER or not rules.percent_limit):
            token.token_type = TokenType.SLASH  # sqlglot reads the % in `LIMIT n % 2` as "percent".
        elif kind is TokenType.INTERVAL and following in INFIX and before.token_type is not TokenType.DCOLON:
            token.token_type = TokenType.VAR  # A column of that name, as in `interval * 2`.
        elif sql[token.start : token.end + 1].lower() in rules.plain_names and after.text not in ("(", "{"):
            token.token_type, token.text = TokenType.IDENTIFIER, token.text.lower()
    return _parse(_detach_subscripts(tokens), sql, dialect, _verbatim_grammar(dialect))


@cache
def _verbatim_grammar(dialect: Dialect) -> Grammar:
    """Keep sqlglot from renumbering a subscript, for which it simplifies it and may drop a subquery."""
    verbatim = Grammar.get_or_raise(engine(dialect).grammar)
    verbatim.INDEX_OFFSET = 0
    return verbatim


def _detach_subscripts(tokens: list[Token]) -> list[Token]:
    """Respell `list(x)[1]` as `list(x) || [1]`, which names the same things.

    sqlglot takes any value called `list` or `array` before a `[` for a constructor's keyword, and drops it.
    """
    if not any(token.text.upper() in CONSTRUCTORS for token in tokens):
        return tokens
    done: list[Token] = []
    for before, token, after in in_context(tokens):
        if token.token_type is TokenType.L_BRACKET and after.token_type is not TokenType.R_BRACKET:
            is_keyword = before.token_type is TokenType.ARRAY and not (done[1:] and done[-2].text == ".")
            if before.token_type is TokenType.R_PAREN or (
                before.text.upper() in CONSTRUCTORS and not is_keyword
            ):
                done += tokens_at(token, "||")
        done.append(token)
    return done


def _parse(tokens: list[Token], sql: str, dialect: Dialect, reader: Grammar) -> exp.Expr:
    if _is_too_deep(tokens, dialect):
        raise _too_deep()
    parser = reader.parser(max_nodes=NODES + NODES_PER_TOKEN * len(tokens))
    try:
        trees = parser.parse(tokens, sql)
    except RecursionError:
        raise _too_deep() from None
    except Exception as error:  # Malformed text also reaches IndexError, TypeError and others in sqlglot.
        if "Maximum number of AST nodes" in str(error):
            raise _too_deep() from None
        reason = (
            f"The guard's parser cannot read this query{_place(error)}. Fix the syntax there; or if "
            f"{engine(dialect).title} accepts it, the fault is the parser's, so write that part another way."
        )
        raise Refusal("syntax", reason) from None
    statements = [tree for tree in trees if tree is not None and not isinstance(tree, exp.Semicolon)]
    if len(statements) != 1:
        raise Refusal("syntax", "This is not one statement. Write one SELECT query.")
    return statements[0]


def _is_too_deep(tokens: list[Token], dialect: Dialect) -> bool:
    """Whether brackets nest too deeply, or sqlglot would read too many tokens as it backtracks."""
    types = grammar(dialect).parser_class.TYPE_TOKENS
    outside: list[tuple[int, int]] = []
    inherited = own = reads = 0  # How often the work is doubled by enclosing brackets, and at this level.
    for before, token in pairwise(tokens):
        kind = token.token_type
        if kind in OPENING:
            outside.append((inherited, own))
            inherited, own = inherited + own + (before.token_type in types or before.text.upper() == "IF"), 0
        elif kind in CLOSING and outside:
            inherited, own = outside.pop()
        elif kind in TRIED_TWICE and before.token_type not in (TokenType.CROSS, TokenType.NATURAL):
            own += 1
        elif kind in SETTLING:
            own = max(0, own - 1) if kind in (TokenType.ON, TokenType.USING) else 0
        reads += 1 << (inherited + own)
        if reads > MAX_READS or len(outside) > MAX_NESTING:
            return True
    return False


def _too_deep() -> Refusal:
    return Refusal(
        "too_deep", f"The query nests too deeply (at most {MAX_NESTING} levels). Flatten it with WITH."
    )


def _place(error: Exception) -> str:
    if not isinstance(error, ParseError) or not error.errors:
        return ""
    detail = error.errors[0]
    near = f"{(detail['start_context'] or '')[-30:]}{detail['highlight'] or ''}"
    return f" at the end of {shown(near)}"
