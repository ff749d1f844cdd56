"""How to write SQL that both MySQL and MariaDB take, under ONLY_FULL_GROUP_BY too."""

import re

from harness.database.engines.spelling import UNIT, Spelling

MOMENT = "CAST({of:date} AS DATETIME)"
ORIGIN = "DATE '1010-01-01'"
"""A Monday, so that whole weeks, months and years can all be counted from it."""
CASTS = {"text": "CHAR", "integer": "SIGNED", "real": "DOUBLE", "date": "DATETIME"}
FORMAT_LETTERS = {"%M": "%i", "%S": "%s", "%W": "%u", "%F": "%Y-%m-%d", "%I": "%h", "%R": "%H:%i"}
# sqlglot lists MySQL 8's reserved words. These are MariaDB's, and those of later versions.
ALSO_RESERVED = """conversion current_role delete_domain_id do_domain_ids general ignore_domain_ids
    ignore_server_ids library manual master_heartbeat_period page_checksum parallel parse_vcol_expr portion
    ref_system_id sets slow stats_auto_recalc stats_persistent stats_sample_pages to_date vector"""


def _is_reserved(word: str) -> bool:
    from sqlglot.dialects.mysql import MySQL

    # A leading underscore may start the name of a character set, which introduces a string.
    return word in MySQL.generator_class.RESERVED_KEYWORDS or word in ALSO_RESERVED.split() or word[0] == "_"


def _interval(text: str) -> str | None:
    found = re.fullmatch(rf"\+?(-?\d+) {UNIT}", text.lower(), re.ASCII)
    return f"{found[1]} {found[2].upper()}" if found else None


def _unit(text: str) -> str | None:
    found = re.fullmatch(UNIT, text.lower())
    return found[1].upper() if found else None


def _first_of_group(column: str, order: str, kind: str) -> str:
    """It has no arrays, so the group's values are joined as text, and the first is cut off again."""
    if not order:
        return f"MIN({column})"
    first = rf"SUBSTRING_INDEX(GROUP_CONCAT({column}{order} SEPARATOR '\0'), '\0', 1)"
    return f"CAST({first} AS {CASTS[kind]})" if kind in ("integer", "real") else first


SPELLING = Spelling(
    forms={
        "to_integer": "CAST(TRUNCATE({of:number}, 0) AS SIGNED)",
        "to_real": "CAST({of} AS DOUBLE)",
        "quotient": "{left:number} DIV {right:number}",
        "round": "ROUND(CAST({of:number} AS DECIMAL(38, 12)))",
        "round+by": "ROUND(CAST({of:number} AS DECIMAL(38, 12)), {by:integer})",
        "avg_distinct": "AVG(DISTINCT {of:real})",
        "date": "DATE({of:date})",
        "time": "CAST({of} AS TIME)",
        "timestamp": MOMENT,
        "day_number": f"TO_SECONDS({MOMENT}) / 86400e0 + 1721059.5",
        "format_date": "DATE_FORMAT({of:date}, {by:format})",
        "shift": f"DATE_ADD({MOMENT}, INTERVAL {{by:interval}})",
        "start_of": f"DATE({ORIGIN} + INTERVAL TIMESTAMPDIFF({{by:unit}}, {ORIGIN}, {MOMENT}) {{by:unit}})",
    },
    rewrites=(
        # Its mean or ratio of exact numbers keeps only four more decimals.
        (r"AVG\(\{of:number\}\)", "AVG({of:real})"),
        (r"\b(1|100)\.0(?= [*/])", r"\1e0"),
        (r"\(\*\) FILTER", "(1) FILTER"),
        (r"\(([^()]+)\) FILTER ?\(WHERE ([^()]+)\)", r"(CASE WHEN \2 THEN \1 END)"),
    ),
    slots={"interval": _interval, "unit": _unit},
    date_format=lambda pattern: re.sub("%.", lambda code: FORMAT_LETTERS.get(code[0], code[0]), pattern),
    casts=CASTS,
    reserved=_is_reserved,
    numbers_are_conditions=True,
    exact_division=True,
    like_ignores_case=True,
    like_escapes_backslash=True,
    first_of_group=_first_of_group,
    no_limit=2**63 - 1,
    sorts_distinct_by_any=False,
    limits_within_in=False,
)
