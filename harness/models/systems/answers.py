"""Reads an external system's reply as SQL, an abstention or a failure."""

import re

from harness.core.reply import Reply
from harness.database.engines.registry import engines
from harness.models.extract import Extracted, extract_sql, shortened, without_reasoning

_DECLINES = re.compile(
    r"\b(?:sorry|apolog\w+|unfortunately|afraid|cannot|can['’]t|unable|impossible|unanswerable|declin\w+"
    r"|refus\w+|no idea|don['’]t know|ambiguous|unclear|clarify|rephrase|out of scope|outside|beyond"
    r"|can only)\b",
    re.I,
)
_NEGATION = re.compile(
    r"\b(?:no|not|none|nothing|never|neither|lacks?|missing|unavailable)\b|n['’]t\b|\?"
    r"|\bonly (?:store|track|hold|record|contain|cover|ha[sv])\w* \w",
    re.I,
)
_ASKS_BACK = re.compile(r"(?:do|did|should|shall|would|which|what)\b[^.!]*\?", re.I)
_FIGURE = re.compile(r"(?<![\w.,])(?!(?:19|20)\d\d\b)\d+\b(?![ -](?:hour|day|week|month|quarter|year))")
BREAKDOWN = re.compile(
    r"\b(?:exception|traceback|timed out|timeout|json|went wrong|try again later|service unavailable"
    r"|connection (?:refused|reset|error|failed)|(?:unable to|not|\w+n['’]t) (?:connect to|reach the)"
    r"|your api key|exceeded (?:your |the )?quota"
    r"|rate limit|(?:internal|server|unexpected|unknown|an) error)\b|\Aerror\b",
    re.I,
)
_OPENS_AS_SQL = re.compile(r"[(\s]*+(?:--|/\*|(?:select|with|from|values|table)\b)", re.I)


def read_answer(reply: Reply) -> Extracted:
    """The SQL in a reply. Without any, prose that declines is an abstention, and other prose is no answer.

    >>> read_answer(Reply("Sorry, we don't track the weather.")).abstained
    True
    >>> read_answer(Reply("Sorry, something went wrong.")).abstained
    False
    """
    if reply.finish != "complete":
        return Extracted(None, reason=reply.text or "The system gave no whole reply.")
    text, found = reply.text.strip(), extract_sql(reply.text)
    if found.sql != text and _is_only_sql(text):
        return Extracted(text)
    if found.sql or found.abstained:
        return found
    prose = " ".join((without_reasoning(text) or "").split())
    if _declines(prose) and not BREAKDOWN.search(prose):
        return Extracted(None, True, shortened(prose, 500))
    return found


def _declines(prose: str) -> bool:
    """Whether it denies or asks back before it gives any figure, unlike "It is 42, not counting tests"."""
    opening = prose if _ASKS_BACK.match(prose) else _FIGURE.split(prose, 1)[0]
    return bool(_DECLINES.search(opening) or (_NEGATION.search(opening) and len(prose.split()) > 2))


def _is_only_sql(text: str) -> bool:
    """Whether the whole text parses, so that no rule for finding SQL in prose may cut it."""
    if not _OPENS_AS_SQL.match(text):
        return False
    import sqlglot

    for dialect in dict.fromkeys(engine.grammar for engine in engines()):
        try:
            if any(sqlglot.parse(text, read=dialect)):
                return True
        except (sqlglot.errors.SqlglotError, RecursionError):
            continue
    return False
