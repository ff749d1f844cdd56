"""Respells PostgreSQL syntax that sqlglot lacks. Only the guard reads the result: the original text runs."""

import re
from collections.abc import Iterator

from sqlglot.dialects.postgres import Postgres
from sqlglot.tokens import Token, TokenType

from harness.database.engines.profile import words
from harness.database.engines.rules import tokens_at

SYMBOLS = re.compile(r"[-+*/<>=~!@#%^&|?]+")
# An operator is the longest run of symbols. It ends in + or - only if it has a symbol that SQL's own lack.
OPERATOR = re.compile(r"(?=.*[~!@#%^&|?]).+|.*[^-+]|.")
STANDARD = {
    text: Postgres().tokenize(text)[0].token_type for text in words("+ - * / % < > = <= >= <> != => || ?")
}
TESTS = words("DOCUMENT NORMALIZED NFC NFD NFKC NFKD")
KEYWORDS_BEFORE_STRINGS = words("""
    AT BOTH CONTENT DOCUMENT FOR KEY LEADING PASSING PATH PLACING PRECISION TO TRAILING UESCAPE VALUE VARYING
    ZONE""")
MAY_NEED_IT = re.compile(
    r"[~@#^&?]|[-+*/<>=!%|]{2}|\b(?:using|normalized|document|cube|local|similar|trim)\b|\w\s*'",
    re.IGNORECASE,
)


def rewrite(tokens: list[Token], sql: str) -> list[Token]:
    if not MAY_NEED_IT.search(sql):
        return tokens
    done: list[Token] = []
    rest = list(_with_operators(tokens, sql))[::-1]
    while rest:
        done.append(rest.pop())
        _respell(done, rest, sql)
    return done


def _with_operators(tokens: list[Token], sql: str) -> Iterator[Token]:
    """Split runs of symbols as PostgreSQL does. An unusual one is parsed as `-`, which is also a prefix."""
    run: list[Token] = []
    for token in [*tokens, None]:
        is_symbol = token and SYMBOLS.fullmatch(sql, token.start, token.end + 1)
        if run and not (token and is_symbol and token.start == run[-1].end + 1):
            for found in OPERATOR.finditer(sql, run[0].start, run[-1].end + 1):
                kind = STANDARD.get(found[0], TokenType.DASH)
                yield Token(kind, found[0], run[0].line, run[0].col, found.start(), found.end() - 1)
            run = []
        if token and is_symbol:
            run.append(token)
        elif token:
            yield token


def _respell(done: list[Token], rest: list[Token], sql: str) -> None:
    """Change the newest token, and its neighbours, if they make one of the forms below."""
    token = done[-1]
    two_back, before, word, after = (
        sql[t.start : t.end + 1].upper() if t else ""
        for t in (*[None, None, *done[-3:]][-3:], rest[-1] if rest else None)
    )
    if before == "USING" and SYMBOLS.fullmatch(word):  # ORDER BY a USING >
        del done[-2:]
    elif word == "AS" and before == ")" and _closes_using(done):  # JOIN b USING (id) AS alias
        done[-1:] = [*tokens_at(token, "CROSS JOIN (SELECT NULL)"), token]
    elif word in TESTS and (before == "IS" or (two_back, before) == ("IS", "NOT")):
        done[-1:] = [] if after == "NORMALIZED" else tokens_at(token, "NULL")
    elif (before, word) == ("AT", "LOCAL"):
        del done[-2:]
    elif (two_back, before, word) == ("TRIM", "(", "FROM"):
        del done[-1]
    elif word == "SIMILAR" and after != "TO":  # substring(a SIMILAR b ESCAPE c)
        token.token_type = TokenType.FROM
        next(
            (t for t in reversed(rest) if t.token_type is TokenType.ESCAPE), token
        ).token_type = TokenType.FOR
    elif word == "CUBE" and after == "(":  # Also an extension's function.
        token.token_type = TokenType.VAR
    elif _is_typed_literal(token, word, before == ".", rest):  # point '(1, 2)'
        start = -3 if before == "." else -1
        done[start:] = [rest.pop(), *tokens_at(token, "::"), *done[start:]]


def _closes_using(done: list[Token]) -> bool:
    opening = next((i for i in range(len(done) - 3, 0, -1) if done[i].text in ("(", ")")), 0)
    return done[opening].text == "(" and done[opening - 1].token_type is TokenType.USING


def _is_typed_literal(token: Token, word: str, qualified: bool, rest: list[Token]) -> bool:
    if not rest or rest[-1].token_type is not TokenType.STRING:
        return False
    is_name = token.token_type in (TokenType.VAR, TokenType.IDENTIFIER, TokenType.POINT)
    return qualified or (is_name and word not in KEYWORDS_BEFORE_STRINGS)
