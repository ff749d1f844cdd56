"""How commands print: one JSON value or a table on stdout, everything else on stderr."""

from collections.abc import Iterable, Sequence

import click

from harness.core.text import printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")


def print_json(value: object) -> None:
    import msgspec

    click.echo(msgspec.json.encode(value, enc_hook=str))


def note(message: str) -> None:
    click.echo(message, err=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned plain text. Control characters in a cell are shown, never obeyed by the terminal."""
    lines = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    click.echo("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))
