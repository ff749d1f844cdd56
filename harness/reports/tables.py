"""Tables and number formats that reports share, and their form in Markdown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from harness.core.text import printable

# All that can open emphasis, code, a link, a tag, an entity, a cell, mathematics or a mention on GitHub.
_MARKUP = re.compile(r"[\\`*\[\]<>&|~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


Block = Table | str


def percent(share: float) -> str:
    return f"{share:.1%}"


def points(share: float) -> str:
    return f"{100 * share:+.1f}"


def dollars(usd: float | None) -> str:
    if usd is None:
        return "unknown"
    return f"${usd:,.2f}" if usd >= 1 or usd == 0 else f"${usd:.{4 if usd >= 0.001 else 6}f}"


def duration(ms: float) -> str:
    return f"{ms / 1000:,.1f} s" if ms >= 1000 else f"{ms:.{0 if ms >= 10 else 1}f} ms"


def some(names: Sequence[str], most: int = 10) -> str:
    """
    >>> some(["a", "b", "c"], most=2)
    'a, b and 1 more'
    """
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def printable_line(text: str) -> str:
    return printable(" ".join(text.split()))


def markdown(title: str, blocks: Sequence[Block]) -> str:
    parts = [f"## {_escaped(title)}"]
    for block in blocks:
        if isinstance(block, str):
            parts.append(_escaped(block))
            continue
        head, *rows = (f"| {' | '.join(map(_escaped, row))} |" for row in (block.header, *block.rows))
        parts += [f"### {_escaped(block.title)}", "\n".join([head, "|---" * len(block.header) + "|", *rows])]
    return "\n\n".join(parts) + "\n"


def _escaped(cell: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable_line(str(cell)))
