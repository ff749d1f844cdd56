"""Queries whose result can change while the data does not. Patterns, since scoring imports no parser."""

import re
from functools import lru_cache

from harness.database.lexer import ANY_SQL

_CLOCK = re.compile(
    r"""
      (?<![\w.]) (?: current_(?:date|time|timestamp) | localtime(?:stamp)? ) \b
    | \b (?: now | today | timeofday | (?:clock|statement|transaction)_timestamp | get_current_time(?:stamp)?
           | current_localtime(?:stamp)? | date | time | datetime | julianday | unixepoch
           | cur(?:date|time) | sysdate | utc_(?:date|time|timestamp) | unix_timestamp ) \s* \( \s* \)
    | \b (?: now | sysdate | curtime | utc_time(?:stamp)? ) \s* \( \s* \d \s* \)
    | \b strftime \s* \( \s* '' \s* \) | \b age \s* \( [^(),]* \)
    | (?: [(,] \s* | \b (?:date|timestamp|timestamptz) \s* ) 'now' | 'now' \s* ::
    """,
    re.VERBOSE,
)
_RANDOM = re.compile(
    r"\b(?:rand|random\w*|gen_random_uuid|uuid(?:v\d)?)\s*\(|\b(?:tablesample|using\s+sample)\b"
)


def _code(sql: str) -> str:
    """The query without its comments and quoted text, but for the word `now`."""
    return ANY_SQL.pattern.sub(
        lambda found: "'now'" if found[0][1:-1] == "now" else "''" * (found[0][0] == "'"), sql.lower()
    )


def reads_clock(sql: str) -> bool:
    return bool(_CLOCK.search(_code(sql)))


def is_random(sql: str) -> bool:
    return bool(_RANDOM.search(_code(sql)))


@lru_cache(maxsize=4096)
def is_volatile(sql: str) -> bool:
    return reads_clock(sql) or is_random(sql)
