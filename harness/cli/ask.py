from pathlib import Path
from typing import TYPE_CHECKING

import click

from harness.cli.database import database_options, print_result, print_warnings
from harness.cli.options import config_dir_option, overrides_argument
from harness.cli.output import json_option, note
from harness.core.text import printable

if TYPE_CHECKING:
    from harness.database.authority import DatabaseAuthority


@click.command()
@click.argument("question")
@overrides_argument
@database_options
@click.option("--evidence", default="", help="What this question's terms mean in the database.")
@config_dir_option
@json_option
def command(
    question: str,
    overrides: tuple[str, ...],
    authority: "DatabaseAuthority",
    evidence: str,
    config_dir: Path | None,
    as_json: bool,
) -> None:
    """Answer QUESTION on a database, through the stages that `run` measures.

    With OPENAI_API_KEY set it asks that API. With no key and no model= it uses the distilled parser, and
    runs a query only if that accounts for every word of the question.

    \b
    Example:
      sqlharness ask "How many orders were cancelled?" --db shop.sqlite
    """
    from harness.runs.ask import ask

    answer = ask(
        question, authority, *overrides, evidence=evidence, config_dir=config_dir, before_sending=_announce
    )
    if answer.code != "connection":
        print_warnings(authority)
    if answer.sql and not as_json:
        note("\n".join(map(printable, answer.sql.splitlines())) + "\n")
    if answer.reading and not as_json:
        note(f"Read as: {printable(answer.reading)}\n")
    for fragment in () if as_json else answer.applied:
        note(printable(fragment if fragment.startswith("Not applied") else f"Applied: {fragment}"))
    print_result(answer, as_json)


def _announce(place: str) -> None:
    note(f"Sending the question, table definitions and sample values to {printable(place)}.")
