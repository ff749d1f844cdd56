"""Decides each CSV column's type from all of its cells, and writes the DuckDB SQL that converts them.

A format is taken only if every cell of the column has it. Where two formats fit and disagree, the file's
other columns or its separator must settle it; otherwise the file is refused.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from harness.core.errors import InputError

MISSING = (
    "", "-", "--", "–", "—", ".", "?", "\\N", "NA", "N/A", "n/a", "n.a.", "k.A.", "NaN", "nan", "NaT", "<NA>",
    "NULL", "null", "(null)", "None", "none", "TBD", "unknown", "Unknown", "#N/A", "#NV", "#DIV/0!",
    "#VALUE!", "#REF!", "#NUM!", "#NAME?", "0000-00-00", "0000-00-00 00:00:00",
)  # fmt: skip
"""What stands for NULL among numbers or dates. Among text, most of these are text."""
_CURRENCY = (
    r"(?:(?:US|CA|AU|NZ|HK|MX|[ACRS])?\$|[€£¥₹₩₽₺₪]|kr|zł|Kč"
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|SGD|HKD)"
)
_TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_CLOCK = "try_strptime(@, ['%I:%M %p', '%I:%M:%S %p'])"
_RESPELLINGS = {
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ": "",
    r"(\d)(st|nd|rd|th)\b": r"\1",
    r"\bsept\b": "Sep",
    r"(\d\.) (\d\d?\.) ": r"\1\2",
    r"(,| at) (\d\d?:)": r" \2",
    r"(\d)\x{202f}?([ap]m)$": r"\1 \2",
}
_NAMED_MONTHS = ("%d-%b-%Y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y")
_ISO = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6}0*)?)?)?"


def _matches(pattern: str) -> str:
    return "regexp_full_match(@, '{}')".format(pattern.replace("'", "''"))


def _is_number(point: str, group: str) -> str:
    """A leading zero marks a code, which stays text."""
    head, gap = r"[1-9]\d{0,2}", r"[ \x{a0}\x{202f}]*"
    whole = rf"0|[1-9]\d{{0,36}}|{head}([{group}'’\x{{a0}}\x{{202f}}]\d{{3}})+"
    whole += r"|[1-9]\d?(,\d\d)+,\d{3}" if group == "," else ""  # Lakhs and crores.
    digits = rf"({whole})([{point}]\d+)?|({head}( \d{{3}})+)?[{point}]\d+|\d+([{point}]\d+)?[eE][+-]\d{{1,3}}"
    digits += rf"|\d[{point}]\d+[eE]\d{{1,3}}"  # As Java and Spark write ten million or more.
    before, after = rf"({_CURRENCY}{gap})?", rf"({gap}(%|{_CURRENCY}))?"
    signed = rf"[-−+]?{before}({digits})|{before}([-−+]({digits})|\(({digits})\))"
    signed += rf"|({whole})[{point}]\d\d-"
    return _matches(rf"({signed}){after}|\({before}({digits}){after}\)|{_CURRENCY}{gap}-")


def _number(point: str) -> str:
    """Ledgers put the minus last, and accountants write a zero as `$ -`."""
    other = f"{_CURRENCY}|[^0-9eE+{point}-]"
    digits = f"replace(regexp_replace(translate(@, '(−', '--'), '{other}', '', 'g'), ',', '.')"
    return (
        f"(CASE WHEN contains(@, '%') THEN {digits} || 'e-2' WHEN NOT regexp_matches(@, '[0-9]') THEN '0' "
        f"WHEN regexp_matches(@, '[0-9]-') THEN '-' || rtrim({digits}, '-') ELSE {digits} END)"
    )


def _moment(*numeric: str) -> str:
    """`%Y` would also take two digits, as a year of the first century, so `%y` is tried before it."""
    spellings = (*numeric, "%d.%m.%Y", *_NAMED_MONTHS)
    dates = (*(s.replace("%Y", "%y") for s in spellings), *spellings, "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d")
    layouts, plain = [date + time for date in dates for time in _TIMES], "@"
    for pattern, replacement in _RESPELLINGS.items():
        plain = f"regexp_replace({plain}, '{pattern}', '{replacement}', 'i')"
    return f"try_strptime(CASE WHEN regexp_matches(@, '[a-z]|[.,] |M$') THEN {plain} ELSE @ END, {layouts})"


_DAY_FIRST, _MONTH_FIRST = _moment("%d/%m/%Y", "%d-%m-%Y"), _moment("%m/%d/%Y", "%m-%d-%Y")
_SHORT_YEAR = _matches(r"(\d\d\.\d\d\.|\d\d?[/ -]\w+[/ -])\d\d( .*)?")
_DATED = rf"({_SHORT_YEAR} OR regexp_matches(@, '\b[12]\d{{3}}\b') OR @ LIKE '%9999%')"


def _is_moment(*readings: str) -> str:
    return f"CASE WHEN {_DATED} THEN year(coalesce({', '.join(readings)})) >= 1000 END"


TESTS = {
    "integer": _matches(r"0|-?[1-9]\d{0,17}"),
    "boolean": "lower(@) IN ('true', 'false')",
    "iso": f"{_matches(_ISO)} AND try_cast(@ AS TIMESTAMP) IS NOT NULL",
    "zoned": _matches(_ISO + r" ?(Z|UTC|[+-]\d\d(:?\d\d)?)") + " AND try_cast(@ AS TIMESTAMPTZ) IS NOT NULL",
    "time": _matches(r"([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d{1,6})?)?"),
    "clock": f"{_CLOCK} IS NOT NULL",
    "point": _is_number(".", ","),
    "comma": _is_number(",", "."),
    "any_number": f"{_is_number('.', ',')} OR {_is_number(',', '.')}",
    "day_first": _is_moment(_DAY_FIRST),
    "month_first": _is_moment(_MONTH_FIRST),
    "any_date": _is_moment(_DAY_FIRST, _MONTH_FIRST),
}
"""Whether the cell `@` has each format."""
FACTS = {
    "any_number": {
        "currencies": f"count(DISTINCT nullif(regexp_extract(@, '{_CURRENCY}'), ''))",
        "telephone": "bool_or(@ LIKE '+%') AND NOT bool_or(regexp_matches(@, '[-−.,%]'))",
        "with_point": "any_value(@) FILTER (@ LIKE '%.%')",
        "with_comma": "any_value(@) FILTER (@ LIKE '%,%')",
        "inexact": "bool_or(regexp_matches(@, '\\d[eE][+-]|%'))",
        "longest": "max(length(@))",
    },
    "iso": {"timed": "bool_or(@ LIKE '%:%')"},
    "any_date": {
        "timed": "bool_or(@ LIKE '%:%')",
        "two_dates": f"any_value(@) FILTER ({_DAY_FIRST} IS DISTINCT FROM {_MONTH_FIRST})",
        # Programs disagree on the century of these years.
        "no_century": f"any_value(@) FILTER ({_SHORT_YEAR} AND "
        f"year(coalesce({_DAY_FIRST}, {_MONTH_FIRST})) BETWEEN 2030 AND 2068)",
    },
}
"""What else to learn of a column that may have a format."""
STRAYS = {
    "dates": (
        f"CASE WHEN NOT {_matches(_ISO)} THEN {TESTS['any_date']} END",
        f"NOT coalesce({TESTS['any_date']}, false)",
    ),
    "numbers": (f"({TESTS['any_number']}) AND regexp_matches(@, '[.,%$€£]')", r"NOT regexp_matches(@, '\d')"),
}
"""Cells that would sort wrongly as text, and the cells that keep a column of them from having a type."""
SUFFICIENT = ("integer", "boolean", "iso", "zoned", "time", "clock")
"""Formats that are quick to test, and need no other to be tested."""
_CASTS = {"integer": "BIGINT", "boolean": "BOOLEAN", "zoned": "TIMESTAMPTZ", "time": "TIME"}


@dataclass(frozen=True)
class Survey:
    """What a column's cells have in common."""

    name: str
    formats: Collection[str]
    facts: Mapping[str, object]


def conversion(column: Survey, file: Collection[Survey], separator: str) -> str | None:
    """Give SQL that converts the cell `@`, or None for text. Raises `InputError` if that is ambiguous."""
    formats, facts = column.formats, column.facts
    if kind := next((_CASTS[name] for name in _CASTS if name in formats), None):
        return f"CAST(@ AS {kind})"
    if "clock" in formats:
        return f"CAST({_CLOCK} AS TIME)"
    if "any_number" in formats and facts["currencies"] in (0, 1) and not facts["telephone"]:
        point = _decimal_sign(column, file, separator)
        if facts["inexact"] or facts["with_point" if point == "." else "with_comma"]:
            return f"CAST({_number(point)} AS DOUBLE)"
        return f"CAST({_number(point)} AS {'BIGINT' if int(str(facts['longest'])) < 19 else 'HUGEINT'})"
    if "iso" in formats or "any_date" in formats:
        moment = "@" if "iso" in formats else _date_order(column, file)
        return f"CAST({moment} AS {'TIMESTAMP' if facts['timed'] else 'DATE'})"
    return None


def _settled(first: str, second: str, column: Survey, file: Collection[Survey]) -> str | None:
    """The one of two formats that the column has, or else the one that its file's other columns have."""
    for columns in ([column], file):
        fitting = [[name for name in (first, second) if name in other.formats] for other in columns]
        if len(sole := {names[0] for names in fitting if len(names) == 1}) == 1:
            return sole.pop()
    return None


def _decimal_sign(column: Survey, file: Collection[Survey], separator: str) -> str:
    dotted, with_comma = column.facts["with_point"], column.facts["with_comma"]
    if not {"point", "comma"} & set(column.formats):
        raise InputError(f"{column.name} mixes decimal signs, as in {dotted} and {with_comma}. Use one.")
    if settled := _settled("point", "comma", column, file):
        return "." if settled == "point" else ","
    # A spreadsheet separates cells with semicolons where the comma is the decimal sign.
    if separator == ";" and not dotted:
        return ","
    if separator == "," or (separator != ";" and not with_comma):
        return "."
    raise InputError(
        f"{with_comma or dotted} in {column.name} may have a decimal sign or a thousands separator. "
        "Save the file with commas between cells, and no thousands separators."
    )


def _date_order(column: Survey, file: Collection[Survey]) -> str:
    advice = "Save dates as YYYY-MM-DD."
    if cell := column.facts["no_century"]:
        raise InputError(f"the date {cell} in {column.name} is ambiguous: it has no century. {advice}")
    if not {"day_first", "month_first"} & set(column.formats):
        raise InputError(f"some dates in {column.name} have the day first, and some the month. {advice}")
    settled = _settled("day_first", "month_first", column, file)
    if not settled and (cell := column.facts["two_dates"]):
        raise InputError(
            f"the date {cell} in {column.name} is ambiguous: the day or the month may be first. {advice}"
        )
    return _MONTH_FIRST if settled == "month_first" else _DAY_FIRST
