"""How commands print: one JSON value or a table on stdout, everything else on stderr."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click

from harness.core.text import printable

if TYPE_CHECKING:
    from harness.reports.tables import Block

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")

MAX_PADDED = 200
"""A longer cell overruns its column, so that it does not widen every row."""


def print_json(value: object) -> None:
    import msgspec

    click.echo(msgspec.json.encode(value, enc_hook=str))


def note(message: str) -> None:
    click.echo(message, err=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned plain text, with the control characters in each cell escaped."""
    lines = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [min(max(map(len, column)), MAX_PADDED) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    click.echo("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))


def print_blocks(blocks: Sequence["Block"]) -> None:
    from harness.reports.tables import printable_line

    for at, block in enumerate(blocks):
        if at and not (isinstance(block, str) and isinstance(blocks[at - 1], str)):
            click.echo()
        if isinstance(block, str):
            click.echo(printable_line(block))
        else:
            click.secho(printable_line(block.title), bold=True)
            print_table(block.header, block.rows)
