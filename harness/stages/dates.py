"""Tells which questions need today's date. The others keep prompts, and cached replies, that never expire."""

import re

_RELATIVE = re.compile(
    r"""\b(?: today | tonight | yesterday | tomorrow | now | current\w* | recent\w* | latest
      | ago | since | due | overdue | expir\w+ | upcoming | so\ far | to[\ -]date | [ymqw]td
      | ttm | yoy | mom | aged? | old(?:er)? | younger
      | (?:this|last|past|previous|prior|next|trailing|coming)\ (?:\S+\ ){0,2}?
        (?:hour|day|morning|afternoon|evening|night|week|weekend|month|quarter|half|year
          |spring|summer|autumn|fall|winter)s?
      | \w+day
      | (?:q[1-4]|january|february|march|april|(?<=in\ )may|june|july|august
          |september|october|november|december)
        (?!\b.*\b\d{4}\b)
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)


def depends_on_today(text: str) -> bool:
    """Whether a question speaks of a time relative to the day on which it is asked.

    >>> [depends_on_today(f"Sales {when}?") for when in ("in the last 30 days", "in June", "in June 2024")]
    [True, True, False]
    >>> depends_on_today("Revenue year-to-date")
    True
    """
    return bool(_RELATIVE.search(text[:2000]))
