"""Find the SQL in a model's reply, however it is wrapped. Time is linear in the reply's length."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import msgspec

CANNOT_ANSWER = "CANNOT_ANSWER"

_TAGS = "think|thinking|thought|thoughts|reasoning|analysis|reflection|scratchpad|seed:think|mm:think"
# The marks that models put around reasoning. One that touches a quote or `%` is in a SQL string.
_REASONING = re.compile(
    rf"""(?:
      (?<!['%])(?P<opens> <(?:{_TAGS})> | (?-i:\[THINK\]) | ◁think▷
        | <\|(?:begin_of_thought|start_thinking)\|>
        | <\|channel\|>(?:analysis|commentary) | <\|channel>thought | \Aanalysis(?-i:(?=[A-Z])) )
      | </(?:{_TAGS})> | (?-i:\[/THINK\]) | ◁/think▷ | <\|(?:end_of_thought|end_thinking)\|> | <channel\|>
      | <\|channel\|>final(?:\s*<\|constrain\|>\w*)?(?:<\|message\|>)? | assistantfinal
      | \[BEGIN\ FINAL\ RESPONSE\] | \.\.\.done\ thinking\.
    )(?!['%])""",
    re.I | re.X,
)
_CONTROL_TOKEN = re.compile(
    r"(?:<[|｜][\w▁]{1,32}+[|｜]>|</s>|<eos>|<pad>|<end_of_turn>|\[END FINAL RESPONSE\]"
    r"|\[/INST\]|</?tool_call>|(?m:^)\[SQL\]|\[/SQL\])(?!['%])"
)
_ANSWER_TAG = re.compile(r"<(/?)(?:answer|final_answer|final|solution|response|output)>(?!['%])", re.I)
# The labels of LangChain's and ReAct's formats, which a model goes on to fill with results that it made up.
_NEXT_LABEL = re.compile(r"\**+(?:SQL ?Result|Result|Answer|Final Answer|Observation|Question)s?\**+:", re.I)
_FINAL_LABEL = re.compile(r"^[#* ]*+final(?: answer| sql| query){1,2}\**:", re.I | re.M)
_BOXED = re.compile(r"\\boxed\{(?:\\text\w*\{)?([^{}]*+)\}")
_QUOTED = re.compile(r"""(?:^|:|(?<=\w)\()[ \t*]*+(["'])(?=[(\s]{0,9}+(?:select|with)\b)""", re.I | re.M)
_NEXT_FIELD = re.compile(r'[^"]*+",\s*+"\w++"\s*+:')
_MARKER = re.compile(rf"(?<!')\b{CANNOT_ANSWER}\b(?!')[*`: \t.-]*(.*)")
_TAG = "(?:sql|query|sql_query|code)"
_FENCE = re.compile(
    rf"^[`~]{{3,}}+|```(?![`'%]|sql (?:code )?block\b)|(?<!['%])<{_TAG}>|</{_TAG}>(?!['%])", re.I | re.M
)
_LANGUAGE = re.compile(r"[ \t]*+(?:(\w*sql\w*|duckdb|postgres|json)\b|([\w+-]++)[ \t]*+\n)", re.I)
_INLINE_CODE = re.compile(r"""(?<!\S)(?:`([^`]++)`|"([^"]++)")""")

# Writes are extracted too, so that the guard refuses them by name and the trace shows the attempt.
_START = r"""(?:
    select(?=[\s(*'"`]) | values\s*+\(
  | with\s++(?:recursive\s++)?(?:\w++|["`\[][^"`\]\n]{1,128}+["`\]])\s*+(?:\([^()]{1,999}+\)\s*+)?
    as\s*+(?:\(|(?:not\s++)?materialized)
  | (?:insert|replace|merge)\s++(?:or\s++\w++\s++)?into\b | delete\s++from\b | update\s++\S{1,256}+\s++set\b
  | (?:create|drop|alter|truncate)\s++(?:or\s++replace\s++)?(?:temp\w*+\s++|unique\s++)?
    (?:table|view|index|schema|database|trigger)\b
  | (?-i:PRAGMA|ATTACH|VACUUM|EXPLAIN|TRUNCATE|GRANT|COPY)\b
)"""
_COMMENTS = r"(?:\s|--[^\n]*+|/\*.*?(?:\*/|\Z))*+"
_STATEMENT = re.compile(rf"{_COMMENTS}[(\s]*+{_START}", re.I | re.X | re.S)
_SETUP = re.compile(rf"{_COMMENTS}(?:create\s++(?:table|(?:unique\s++)?index)|insert\s++into)\b", re.I | re.S)
_NOTHING = re.compile(_COMMENTS, re.S)
_LINE_START = re.compile(rf"(?:^|:)[ \t*]*+(\({{0,9}}+{_START})", re.I | re.X | re.M)
_MID_SENTENCE = re.compile(r"\bSELECT\s")
_LEXEME = re.compile(
    r"""'[^']*+'?|"[^"]*+"?|`{3}|`[^`]*+`?|--[^\n]*+|/\*.*?(?:\*/|\Z)|[();]|\n(?:[ \t]*+\n)*+""", re.S
)
_KEYWORD = (
    r"(?i:select|from|where|group|order|having|limit|offset|fetch|union|intersect|except|window|qualify|with"
    r"|join|inner|left|right|full|cross|natural|on|using|and|or|not|as|case|when|then|else|end|set|values"
    r"|in|like|between|asc|desc)\b"
)
_CONTINUATION = re.compile(rf"[ \t(),;]|--|/\*|{_KEYWORD}")
_PROSE = re.compile(rf"\*\*|#|(?!{_KEYWORD})[A-Z][a-z']*+(?::\s|,? (?!{_KEYWORD})[A-Za-z]++ [a-z`])")
_UNFINISHED = re.compile(rf"(?:,|\b(?!(?i:end|asc|desc)){_KEYWORD})\s*\Z")
_MAX_CANDIDATES = 16


@dataclass(frozen=True)
class Extracted:
    sql: str | None
    abstained: bool = False
    reason: str | None = None
    """Why there is no SQL: the model's own words if it abstained."""


def extract_sql(text: str) -> Extracted:
    """The last fenced query, or else the first bare one, outside the model's reasoning.

    >>> extract_sql("<think>maybe SELECT 1;</think> SELECT 2").sql
    'SELECT 2'
    >>> extract_sql("CANNOT_ANSWER: no column records colour")
    Extracted(sql=None, abstained=True, reason='no column records colour')
    """
    answer = without_reasoning(text)
    if answer is None:
        return Extracted(None, reason="The reply ends inside its reasoning.")
    answer = _tagged_answer(answer)
    answer = _json_field(answer.removeprefix("```json").removesuffix("```").strip()) or answer
    marker = _MARKER.search(answer)
    opens_with_marker = marker and not any(map(str.isalnum, answer[: marker.start()]))
    fenced = [sql for sql, _ in _fenced_queries(answer)]
    fenced = [sql for sql in fenced if _STATEMENT.match(sql)] or fenced
    if any(
        not _SETUP.match(sql) for sql in fenced
    ):  # Tables and rows to try the query on are not the answer.
        fenced = [sql for sql in fenced if not _SETUP.match(sql)]
    if fenced and not opens_with_marker:
        return Extracted(fenced[-1])
    if marker:
        return Extracted(None, True, marker[1].strip(' `"}') or "The model gave no reason.")
    final = (_BOXED.findall(answer) or _FINAL_LABEL.split(answer))[-1]
    sql = _bare_query(final) or _bare_query(answer)
    return Extracted(sql, reason=None if sql else "The reply holds no SQL.")


def answer_is_complete(text: str) -> bool:
    """Whether a reply that is still being written already holds a whole query or abstention."""
    answer = without_reasoning(text, strip=False) or ""
    if answer.lstrip().startswith(CANNOT_ANSWER):
        return "\n" in answer.lstrip()
    if any(tag[1] for tag in _ANSWER_TAG.finditer(answer)) or any(
        closed for _, closed in _fenced_queries(answer)
    ):
        return True
    opening = _LINE_START.match(answer.lstrip())
    return bool(opening and opening[1].isupper()) and ";" in _LEXEME.findall(answer)


def without_reasoning(text: str, strip: bool = True) -> str | None:
    """What follows the model's reasoning, or None if the reasoning never ends."""
    tags = list(_REASONING.finditer(text))
    if tags and tags[-1]["opens"]:
        return None
    answer = text[tags[-1].end() if tags else 0 :]
    if tags and not answer.strip():  # A closing remark in tags leaves the answer before it standing.
        marks = [None, *tags]
        opens = max((number for number, tag in enumerate(tags) if tag["opens"]), default=None)
        if opens is not None:
            answer = text[before.end() if (before := marks[opens]) else 0 : tags[opens].start()]
    answer = _CONTROL_TOKEN.sub("", answer).replace("\r\n", "\n").lstrip("\ufeff")
    return answer.strip() if strip else answer


def shortened(text: str, limit: int = 2000) -> str:
    """Cut a text that is to go back into a prompt, and say that it was cut.

    >>> shortened("SELECT 1, 2, 3", 8)
    'SELECT 1 [6 more characters cut]'
    """
    return text if len(text) <= limit else f"{text[:limit]} [{len(text) - limit:,} more characters cut]"


def _tagged_answer(text: str) -> str:
    """What the last tag such as `<answer>` holds, if that is SQL or an abstention; else the untagged text."""
    parts = _ANSWER_TAG.split(text)
    inside = [body for closes, body in zip(parts[1::2], parts[2::2], strict=True) if not closes]
    if inside and (_MARKER.search(inside[-1]) or any(_fenced_queries(inside[-1])) or _bare_query(inside[-1])):
        return inside[-1].strip()
    return "\n\n".join(parts[::2])


def _json_field(text: str) -> str | None:
    if not text.startswith("{"):
        return None
    try:
        record = {key.lower(): value for key, value in msgspec.json.decode(text).items()}
    except (ValueError, RecursionError):
        return None
    values = (record.get(key) for key in ("sql", "query", "sql_query", "final_sql", "answer"))
    if record.get("sql", "") is None:
        return f"{CANNOT_ANSWER}: {record.get('reason') or ''}"
    return next((value.strip() for value in values if isinstance(value, str)), None)


def _fenced_queries(text: str) -> Iterator[tuple[str, bool]]:
    """Each fenced query, and whether its fence is closed."""
    blocks = _FENCE.split(text)
    for index in range(1, len(blocks), 2):
        body = blocks[index]
        tag = None if _STATEMENT.match(body) else _LANGUAGE.match(body)
        language = (tag[1] or "").lower() if tag else ""
        body = body[tag.end() if tag else 0 :].strip()
        body = _json_field(body) or body
        # What a model labels as SQL goes to the guard even if it is misspelt, for the error to be repaired.
        labelled = language not in ("", "json") and not (_NOTHING.fullmatch(body) or _MARKER.search(body))
        if labelled or _STATEMENT.match(body):
            yield body, index + 1 < len(blocks)


def _bare_query(text: str) -> str | None:
    for start in islice(_LINE_START.finditer(text), _MAX_CANDIDATES):
        sql = _statement(text[start.start(1) :])
        if start[1].lstrip("(")[:4].isupper():
            return sql.removesuffix("**").removesuffix(".")
        # In other letter case the keyword may only open a sentence.
        if not sql.partition("\n")[0].rstrip().endswith((".", "?", "!", ":")):
            return sql
    for quoted in islice(_QUOTED.finditer(text), _MAX_CANDIDATES):
        sql = _unquoted(text[quoted.end() :], quoted[1])
        if _STATEMENT.match(sql) and re.search(r"SELECT|(?i:\sfrom\s)", sql):
            return sql.strip()
    for code in _INLINE_CODE.finditer(text):
        if _STATEMENT.match(sql := code[1] or code[2]):
            return sql.strip()
    if mention := _MID_SENTENCE.search(text):
        sql = _statement(text[mention.start() :])
        if re.search(r"\sFROM\s", sql):
            return sql.removesuffix(".")
    return None


def _unquoted(text: str, quote: str) -> str:
    """A query that was written as a string, given the text after its opening quote."""
    if '\\"' in text or "\\n" in text or _NEXT_FIELD.match(text):
        with suppress(ValueError):
            return json.JSONDecoder(strict=False).raw_decode(quote + text)[0]
    # Quotes inside it may be unescaped, so the closing one is the first at a line's end that has no partner.
    for seen, mark in enumerate(
        re.finditer(rf"(?<!\\){quote}([}}\])]{{0,9}}+[.,;]?[ \t]*+$)?", text, re.M), 1
    ):
        if seen % 2 and mark[1] is not None:
            return text[: mark.start()].replace(f"\\{quote}", quote)
    return ""


def _statement(text: str) -> str:
    """The text up to where its SQL ends. Stacked statements stay together, for the guard to refuse."""
    depth = 0
    for lexeme in _LEXEME.finditer(text):
        token, start, end = lexeme[0], lexeme.start(), lexeme.end()
        depth += (token == "(") - (token == ")")
        if token == ";" and not _STATEMENT.match(text, end):
            return text[:end]
        if token == "```" or (token[0] == "\n" and depth <= 0 and _prose_follows(text, start, end)):
            return text[:start].rstrip()
    return text.rstrip()


def _prose_follows(text: str, gap_start: int, gap_end: int) -> bool:
    if _NEXT_LABEL.match(text, gap_end):
        return True
    if _UNFINISHED.search(text, max(0, gap_start - 16), gap_start):
        return False
    if gap_end - gap_start > 1:
        return not (_CONTINUATION.match(text, gap_end) or _STATEMENT.match(text, gap_end))
    return _PROSE.match(text, gap_end) is not None
