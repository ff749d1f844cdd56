"""How SQLite reads a query, for the guard."""

from itertools import pairwise

from sqlglot.tokens import Token, TokenType

from harness.database.engines.profile import words
from harness.database.engines.rules import OTHERS_KEYWORDS, Rules
from harness.database.engines.sqlite.definitions import LEXER

TABLE_FUNCTIONS = words("json_each json_tree jsonb_each jsonb_tree")
ROW_IDS = words("rowid oid _rowid_")
BEFORE_A_TERM = (TokenType.GROUP_BY, TokenType.COMMA)


def _rewrite(tokens: list[Token], sql: str) -> list[Token]:
    """Read `a, b ON ...` as a JOIN, and the WINDOW or OFFSET of `GROUP BY window` as a name."""
    separators: list[Token | None] = [None]  # The latest comma or JOIN in each open bracket.
    for before, token in pairwise(tokens):
        match token.token_type:
            case TokenType.L_PAREN:
                separators.append(None)
            case TokenType.R_PAREN if len(separators) > 1:
                separators.pop()
            case TokenType.COMMA | TokenType.JOIN:
                separators[-1] = token
            case TokenType.ON | TokenType.USING if separators[-1]:
                separators[-1].token_type = TokenType.JOIN
            case TokenType.WINDOW | TokenType.OFFSET if before.token_type in BEFORE_A_TERM:
                token.token_type = TokenType.VAR
    return tokens


RULES = Rules(
    lexer=LEXER,
    plain_names=OTHERS_KEYWORDS
    | words("anti any asof describe fetch grant if interval lateral qualify semi tablesample"),
    rewrite=_rewrite,
    keyword_functions=TABLE_FUNCTIONS,
    table_functions=TABLE_FUNCTIONS,
    implicit_columns=ROW_IDS,
    row_locators=ROW_IDS,
    cte_visibility="always",
    in_table=True,
    double_quoted_strings=True,
)
