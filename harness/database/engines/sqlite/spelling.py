"""How SQLite writes SQL. Templates are in its dialect already."""

import re

from harness.database.engines.spelling import UNIT, Spelling

_MULTIPLES = {"week": (7, "days"), "quarter": (3, "months")}


def _interval(text: str) -> str | None:
    """It knows no weeks or quarters, and gives NULL for a modifier that it does not know."""
    found = re.fullmatch(rf"([-+]?\d+(?:\.\d+)?) +{UNIT}", text.lower(), re.ASCII)
    if found and found[2] in _MULTIPLES:
        times, unit = _MULTIPLES[found[2]]
        return f"'{float(found[1]) * times:+.12g} {unit}'"
    return (
        f"'{text}'"
        if found or re.fullmatch(r"utc|localtime|unixepoch|weekday [0-6]|[-+]?\d\d:\d\d(:\d\d)?", text)
        else None
    )


def _start(unit: str) -> str | None:
    if unit.lower() == "week":
        return "'-6 days', 'weekday 1'"
    return f"'start of {unit.lower()}'" if unit.lower() in ("day", "month", "year") else None


SPELLING = Spelling(
    forms={"shift": "DATETIME({of:date}, {by:interval})", "start_of": "DATE({of:date}, {by:unit})"},
    slots={"interval": _interval, "unit": _start},
    casts={"real": "REAL"},
    dynamic_types=True,
    numbers_are_conditions=True,
    nulls_sort_first=True,
    like_ignores_case=True,
    first_of_group=None,
    no_limit=-1,
)
