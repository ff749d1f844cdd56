"""How DuckDB reads a query, for the guard."""

from itertools import pairwise

from sqlglot.tokens import Token, TokenType

from harness.database.engines.duckdb.catalog import TABLE_FUNCTIONS
from harness.database.engines.profile import words
from harness.database.engines.rules import OTHERS_KEYWORDS, Rules, tokens_at
from harness.database.lexer import DOLLAR_QUOTED, DOUBLE_QUOTED, ESCAPED_STRING, STRING, Lexer


def _rewrite(tokens: list[Token], sql: str) -> list[Token]:
    done = tokens[:1]
    for before, token in pairwise(tokens):
        if token.token_type is TokenType.ALL and before.token_type is TokenType.ORDER_BY:
            done += tokens_at(token, "COLUMNS(*)")  # DuckDB's own reading, where sqlglot sees no column.
            continue
        if token.text == "lambda" and [t.token_type for t in done[-2:]] == [
            TokenType.COMMA,
            TokenType.L_PAREN,
        ]:
            # A view is stored with `f(list, (lambda x: ...))`. sqlglot reads a lambda only in a call.
            done[-1:] = tokens_at(before, "try(")
        done.append(token)
    return done


RULES = Rules(
    lexer=Lexer(
        comment=r"--[^\n\r]*|/\*",
        string=f"[eE]{ESCAPED_STRING}|{STRING}|{DOLLAR_QUOTED}",
        name=DOUBLE_QUOTED,
        nests_comments=True,
    ),
    plain_names=OTHERS_KEYWORDS | words("alter drop grant map regexp"),
    rewrite=_rewrite,
    percent_limit=True,
    # These name a table with no FROM, and sqlglot may take them for a column or a table of that name.
    unsupported_words=words("DESCRIBE PIVOT_LONGER PIVOT_WIDER SHOW SUMMARIZE TABLE"),
    unsupported_after_bracket=words("DESC PIVOT UNPIVOT"),
    keyword_functions=words("""
        all any array coalesce columns cube date grouping grouping_id ifnull percentile_cont
        percentile_disc rollup some try unlist unpack"""),
    table_functions=TABLE_FUNCTIONS,
    type_functions=words("from_json from_json_strict json_transform json_transform_strict make_type"),
    implicit_columns=words("rowid current_role current_schema user"),
    cte_visibility="recursive_term",
    lateral_aliases=True,
    implicit_lateral=True,
    row_values=True,
    struct_fields=True,
    expression_names="any",
    subquery_name="unnamed_subquery",
    views_search_own_schema=True,
)
