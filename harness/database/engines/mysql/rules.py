"""How MySQL and MariaDB read a query, for the guard. The connection keeps `sql_mode` from changing that."""

from collections import defaultdict
from itertools import pairwise

from sqlglot import exp
from sqlglot.tokens import Token, TokenType

from harness.database.engines.engine import lower_ascii
from harness.database.engines.mysql.engine import ENGINE
from harness.database.engines.mysql.functions import SAFE
from harness.database.engines.profile import words
from harness.database.engines.rules import Rules
from harness.database.lexer import BACKTICKED, BLOCK_COMMENT, ESCAPED_STRING, Lexer

MAX_COMPARED = 50
TAKING_A_KEYWORD = words("GET_FORMAT TIMESTAMPADD TIMESTAMPDIFF")
OPERAND_ENDS = {TokenType.VAR, TokenType.IDENTIFIER, TokenType.NUMBER, TokenType.STRING, TokenType.R_PAREN}
UNSAFE = (
    r"/\*[Mm]?!|/\*\+",  # The server runs these comments, and a hint can lift the time limit.
    r"@+|\{",  # Variables, and ODBC's escapes.
    # The server ends such a number where a keyword starts, as in `1e0FROM`, and sqlglot does not.
    r"(?<![\w$])(?:(?:\d++\.\d*+|\.\d++)(?:[eE][+-]?\d++)?+|\d++[eE][+-]?\d++)[^\W\d]",
)


def ambiguous_name(tree: exp.Expr) -> str | None:
    """Find a name that the query writes in two ways, which only some servers take for the same name.

    Whether the case of a table's alias or a WITH name matters depends on the server's file system, and
    whether accents do on its version.
    """
    letters: dict[str, str] = {}
    sources = defaultdict(list)
    for name in tree.find_all(exp.Identifier):
        folded = ENGINE.fold(name.name)
        if letters.setdefault(folded, own := lower_ascii(name.name)) != own:
            return name.name
        if name.arg_key == "this" and isinstance(name.parent, exp.Table | exp.TableAlias):
            sources[folded].append(name)
    for names in sources.values():
        spellings = {name.name for name in names}
        if len(spellings) > 1 and (
            len(names) > MAX_COMPARED or any(_hides(a, b) for a in names for b in names)
        ):
            return max(spellings)
    return None


def _hides(outer: exp.Identifier, inner: exp.Identifier) -> bool:
    """Whether the two differ, and could both be in reach of one reference."""
    if outer.name == inner.name:
        return False
    if isinstance(outer.parent and outer.parent.parent, exp.CTE) and isinstance(outer.parent, exp.TableAlias):
        return True
    if any(isinstance(name.parent, exp.Table) and name.parent.alias for name in (outer, inner)):
        return False  # A table with an alias is not known by its own name.
    query = inner.parent_select
    while query and query is not outer.parent_select:
        query = query.parent_select
    return query is not None


def _rewrite(tokens: list[Token], sql: str) -> list[Token]:
    """sqlglot would take the YEAR of `TIMESTAMPDIFF(YEAR, ...)` for a column, and `MOD(a, b)` for `%`."""
    for place, (call, bracket) in enumerate(pairwise(tokens)):
        if bracket.token_type is not TokenType.L_PAREN:
            continue
        name, arguments = sql[call.start : call.end + 1].upper(), tokens[place + 2 : place + 4]
        if name in TAKING_A_KEYWORD and [token.text for token in arguments[1:]] == [","]:
            arguments[0].token_type = TokenType.STRING
        elif name == "MOD" and tokens[place - 1].token_type not in OPERAND_ENDS:
            call.token_type = TokenType.VAR
    return tokens


RULES = Rules(
    lexer=Lexer(
        comment=rf"(?:\#|--(?=[\x01-\x20\x7f]|\Z))[^\n]*|{BLOCK_COMMENT}",
        string=f"{ESCAPED_STRING}|{ESCAPED_STRING.replace(chr(39), chr(34))}",
        name=BACKTICKED,
        unsafe="|".join(UNSAFE),
    ),
    plain_names=words("anti asof glob ilike install notnull qualify rollback semi tablesample uncache"),
    rewrite=_rewrite,
    unsupported_words=words("INTO PROCEDURE TABLE"),
    unsupported_nodes=(exp.NextValueFor,),
    ambiguous_name=ambiguous_name,
    keyword_functions=SAFE,
    table_functions=words("json_table jsontable"),
    builtin_schemas=frozenset(),
    implicit_columns=words("_rowid row_start row_end utc_date utc_time utc_timestamp"),
    row_locators=words("_rowid"),
    dummy_tables=words("dual"),
)
