"""Tables and number formats that reports share, and their form in Markdown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from harness.core.text import printable

# GitHub links a mention, an issue or a mail address even if it is escaped, but not inside code.
_LINKED = r"@[\w/-]+|(?:[\w-]+/[\w.-]+)?#\d+|(?i:GH)-\d+|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
_REFERENCE = rf"(?P<reference>(?<![\w`])(?:{_LINKED})+)"
# All that can open emphasis, code, a link, a tag, an entity, a cell or mathematics.
_MARKUP = re.compile(_REFERENCE + r"|[\\`*\[\]<>&|~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LIST_MARKER = re.compile(r"^(\d*)([-+=.)])(?=[\s=-]|$)")


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


Block = Table | str


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def points(share: float) -> str:
    return f"{100 * share:+.1f}"


def dollars(usd: float | None) -> str:
    if usd is None:
        return "unknown"
    return f"${usd:,.2f}" if usd >= 1 or usd == 0 else f"${usd:.{4 if usd >= 0.001 else 6}f}"


def duration(ms: float | None) -> str:
    if ms is None:
        return "unknown"
    return f"{ms / 1000:,.1f} s" if ms >= 1000 else f"{ms:.{0 if ms >= 10 else 1}f} ms"


def some(names: Sequence[str], most: int = 10) -> str:
    """List the first few names.

    >>> some(["a", "b", "c"], most=2)
    'a, b and 1 more'
    """
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def printable_line(text: str) -> str:
    return printable(" ".join(text.split()))


def markdown(title: str, blocks: Sequence[Block]) -> str:
    return "\n\n".join([f"## {escaped(title)}", *map(markdown_block, blocks)]) + "\n"


def markdown_block(block: Block) -> str:
    if isinstance(block, str):
        return _LIST_MARKER.sub(r"\1\\\2", escaped(block))
    head, *rows = (f"| {' | '.join(map(escaped, row))} |" for row in (block.header, *block.rows))
    title = [f"### {escaped(block.title)}", ""] if block.title else []
    return "\n".join([*title, head, "|---" * len(block.header) + "|", *rows])


def escaped(text: object) -> str:
    """One line of Markdown that shows the text as it is."""
    line = printable_line(str(text))
    return _MARKUP.sub(lambda found: f"`{found[0]}`" if found["reference"] else f"\\{found[0]}", line)


def fenced(sql: str) -> str:
    """A Markdown code block that nothing in the query can close."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", sql))])
    return "\n".join([f"{fence}sql", *map(printable, sql.expandtabs(4).strip().splitlines()), fence])
