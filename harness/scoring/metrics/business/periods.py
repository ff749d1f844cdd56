"""The allowance for a day, month, quarter or year that is written in another form."""

import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import date, datetime, time
from functools import lru_cache
from typing import NamedTuple

from harness.scoring.metrics.business.question import Demands
from harness.scoring.metrics.business.table import Column, Reading
from harness.scoring.metrics.values import Cells, replaced
from harness.search.text import terms

MOST_PERIODS = 100_000
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = "sunday monday tuesday wednesday thursday friday saturday".split()  # noqa: SIM905
_NUMBERS = {
    grain: {name[:length]: n for n, name in enumerate(names, start) for length in (3, 4, None)}
    for grain, names, start in (("month", _MONTHS, 1), ("weekday", _WEEKDAYS, 0))
}
_YEAR, _MONTH, _DAY = r"(?P<year>[12]\d{3})", r"(?P<month>0?[1-9]|1[0-2])", r"(?P<day>[0-3]?\d)"
_NAME, _QUARTER, _GAP = r"(?P<name>[a-z]{3,9})\.?", r"q(?P<quarter>[1-4])", r"[-/.,_ ]+"
_FORMS = [
    re.compile(form)
    for form in (
        rf"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}(?:[ t]00:00(?::00(?:\.0+)?)?(?:z|[+-]\d\d(?::?\d\d)?)?)?",
        rf"{_YEAR}(?P<month>0[1-9]|1[0-2])(?P<day>[0-3]\d)?",
        rf"{_YEAR}(?:{_GAP}|m){_MONTH}",
        rf"{_MONTH}{_GAP}{_YEAR}",
        rf"(?:{_DAY}{_GAP})?{_NAME}{_GAP}{_YEAR}",
        rf"{_NAME} +{_DAY}{_GAP}{_YEAR}",
        rf"(?:{_YEAR}{_GAP})?{_NAME}",
        rf"(?:{_YEAR}[-/ ]?)?{_QUARTER}",
        rf"{_QUARTER}[-/ ]?{_YEAR}",
        _YEAR,
        r"(?P<number>\d\d?)",
    )
]
_GRAIN_TERMS = {
    "weekday": frozenset(terms("weekday dow isodow")),
    "month": frozenset(terms("month monthly mon mth ym yyyymm")),
    "quarter": frozenset(terms("quarter quarterly qtr q")),
    "year": frozenset(terms("year yearly yr annual annually")),
    "hour": frozenset(terms("hour hourly hr")),
}
_DAY_TERMS = frozenset(terms("day daily date week weekly"))
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}


class Period(NamedTuple):
    grain: str
    """`day`, `month`, `quarter`, `year` or `weekday`. It is empty for a bare number, which may be several."""
    year: int | None = None
    number: int | None = None
    """The month of a day, or the number of a month, quarter or weekday."""
    day: int | None = None


def read_period(cell: object) -> Period | None:
    """
    >>> read_period("Mar 2025") == read_period("2025-03") == read_period(202503) == Period("month", 2025, 3)
    True
    """
    if isinstance(cell, datetime) and cell.time() != time():
        return None
    if isinstance(cell, date):  # At midnight in its own zone, which is how an engine starts a month.
        return Period("day", cell.year, cell.month, cell.day)
    return None if isinstance(cell, bool) else _read_text(str(cell)[:40])


@lru_cache(maxsize=4096)
def _read_text(text: str) -> Period | None:
    text = re.sub(r"(?<=\d)\.0+$", "", text.strip().lower())
    parts = next((found.groupdict() for form in _FORMS if (found := form.fullmatch(text))), None)
    if parts is None:
        return None
    name = parts.pop("name", None)
    numbers = {part: int(value) for part, value in parts.items() if value}
    year, month = numbers.get("year"), numbers.get("month") or _NUMBERS["month"].get(name or "")
    if name and not month:
        weekday = _NUMBERS["weekday"].get(name)
        return None if numbers or weekday is None else Period("weekday", None, weekday)
    if month:
        return Period("day" if "day" in numbers else "month", year, month, numbers.get("day"))
    if "quarter" in numbers:
        return Period("quarter", year, numbers["quarter"])
    return Period("year", year) if year else Period("", None, numbers["number"])


Periods = dict[object, Period]
"""What each distinct cell of a column stands for."""


def read_periods(cells: Cells) -> Periods | None:
    """None unless every cell is a period of one grain."""
    if not read_period(next((cell for cell in cells if cell is not None), None)):
        return None
    periods: Periods = {}
    for cell in set(cells) - {None}:
        if not (period := read_period(cell)) or len(periods) > MOST_PERIODS:
            return None
        periods[cell] = period
    return periods if len({period.grain for period in periods.values()}) == 1 else None


def period_readings(
    gold: Column, answer: Column, ours: Periods, theirs: Periods, demands: Demands
) -> Iterator[Reading]:
    """Read both columns at the gold's grain, so that a year never stands for a month."""
    written, other = (next(iter(side.values())).grain for side in (ours, theirs))
    if demands.date_format and written in ("month", "quarter"):
        return
    grain = "day" if written == other == "day" else _grain(gold, written, demands)
    if grain == "weekday" and not written and not other:
        return  # Engines number the days differently.
    wanted, given = _at_grain(ours, grain), _at_grain(theirs, grain)
    if not wanted or not given:
        return
    years = [{period.year for period in side.values()} for side in (wanted, given)]
    if (None in years[0]) != (None in years[1]):
        if not demands.one_year or len(years[0] | years[1]) > 2:
            return
        if demands.years and not years[1] - {None} <= demands.years:
            return  # The gold leaves the year to the question, and the answer gives another.
        wanted, given = (
            {cell: one._replace(year=None) for cell, one in side.items()} for side in (wanted, given)
        )
    yield Reading(replaced(gold.raw, wanted), replaced(answer.raw, given), ("periods",))


def _grain(gold: Column, written: str, demands: Demands) -> str:
    """A date or a bare number has the finest grain that its SQL names or, failing that, its question."""
    if written not in ("day", ""):
        return written
    if not written and (gold.tallies or (demands.how_many and gold.is_scalar)):
        return ""  # Three orders in a month are not March.
    sql = gold.sql.lower()
    if not written and (re.search(r"day of (?:the )?week", demands.text.lower()) or "%w" in sql):
        return "weekday"
    sources = [
        gold.terms,
        {*terms(sql), *["month"] * ("%m" in sql and "%d" not in sql), *["year"] * ("-01-01'" in sql)},
    ]
    if not written or demands.terms.isdisjoint(_DAY_TERMS):
        sources.append(demands.terms)
    named = (
        grain for source in sources for grain, cues in _GRAIN_TERMS.items() if not cues.isdisjoint(source)
    )
    return next(named, written)


def _at_grain(periods: Periods, grain: str) -> Periods | None:
    found = {cell: one for cell, period in periods.items() if (one := _as(period, grain))}
    return found if grain and len(found) == len(periods) else None


def _as(period: Period, grain: str) -> Period | None:
    """A bare number may be any grain but a year. A date stands for the period that it starts or ends."""
    year, number = period.year or 0, period.number or 0
    if period.grain == grain:
        return period
    if not period.grain:
        if grain == "weekday":  # Sunday is 0 or 7.
            return Period(grain, None, number % 7) if number <= 7 else None
        return Period(grain, None, number) if grain in ("month", "quarter", "hour") else None
    if period.grain != "day" or not (months := _MONTHS_IN.get(grain)):
        return None
    starts = period.day == 1 and (number - 1) % months == 0
    ends = period.day == monthrange(year, number)[1] and number % months == 0
    return (
        Period(grain, year, None if grain == "year" else (number - 1) // months + 1)
        if starts or ends
        else None
    )


def joined_period(years: Column, parts: Column, demands: Demands) -> Cells | None:
    """One column of `2025-03` or `2025-Q1` from a column of years and one of months or quarters."""
    ours, theirs = read_periods(years.raw), read_periods(parts.raw)
    if not ours or not theirs or next(iter(ours.values())).grain != "year":
        return None
    grain = _grain(parts, next(iter(theirs.values())).grain, demands)
    found = _at_grain(theirs, grain) if grain in ("month", "quarter") else None
    if not found or any(period.year for period in found.values()):
        return None
    mark = "Q" * (grain == "quarter")
    pairs = zip(years.raw, parts.raw, strict=True)
    return [None if None in (y, n) else f"{ours[y].year}-{mark}{found[n].number}" for y, n in pairs]
