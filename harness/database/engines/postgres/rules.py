"""How PostgreSQL reads a query, for the guard."""

from harness.database.engines.postgres.syntax import rewrite
from harness.database.engines.profile import words
from harness.database.engines.rules import OTHERS_KEYWORDS, Rules
from harness.database.lexer import DOLLAR_QUOTED, DOUBLE_QUOTED, ESCAPED_STRING, STRING, Lexer

# An E'' string goes on, still with escapes, in a quote on a later line.
CONTINUED_STRING = rf"[eE]{ESCAPED_STRING}(?:(?:\s|--[^\n\r]*+)++{ESCAPED_STRING})*"

RULES = Rules(
    lexer=Lexer(
        comment=r"--[^\n\r]*|/\*",
        string=f"{CONTINUED_STRING}|{STRING}|{DOLLAR_QUOTED}",
        name=DOUBLE_QUOTED,
        nests_comments=True,
    ),
    plain_names=OTHERS_KEYWORDS | words("alter anti asof describe drop glob if qualify regexp semi"),
    rewrite=rewrite,
    keyword_functions=words("""
        all any array coalesce cube current_time current_timestamp greatest grouping json json_array
        json_arrayagg json_exists json_query json_scalar json_serialize json_value least localtime
        localtimestamp nullif rollup row some trim xmlattributes xmlconcat xmlforest"""),
    table_functions=None,
    builtin_schemas=words("pg_catalog"),
    field_calls=True,
    implicit_columns=words("""
        ctid tableoid xmin xmax cmin cmax current_role current_schema user nfc nfd nfkc nfkd"""),
    row_locators=words("tableoid"),  # It names a row's partition, and so the range of its key.
    row_values=True,
    row_types=True,
    expression_names="function",
)
