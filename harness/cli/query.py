"""`sqlharness query`."""

from typing import TYPE_CHECKING

import click

from harness.cli.database import database_options, print_result, print_warnings
from harness.cli.output import json_option

if TYPE_CHECKING:
    from harness.database.authority import DatabaseAuthority


class QueryCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """SQL that starts with a `--` comment is the query, not an option."""
        commented = [
            word for word in args if word.startswith("--") and any(map(str.isspace, word.partition("=")[0]))
        ]
        others = [word for word in args if word not in commented]
        return super().parse_args(
            ctx, [*others, "--", *commented] if commented and "--" not in args else args
        )


@click.command(cls=QueryCommand)
@click.argument("sql")
@database_options
@json_option
def command(sql: str, authority: "DatabaseAuthority", as_json: bool) -> None:
    """Run one read-only query through the guard. With - for SQL, read it from stdin.

    \b
    Example:
      sqlharness query "SELECT count(*) FROM orders" --db shop.sqlite
    """
    from harness.database.workers.pool import POOL

    POOL.start(1)
    if sql == "-":
        from harness.database.guard.lexing import MAX_SQL_CHARACTERS

        sql = click.open_file("-", encoding="utf-8-sig", errors="surrogateescape").read(
            MAX_SQL_CHARACTERS + 1
        )
    result = authority.execute(sql)
    if result.ok or result.code in ("denied_table", "denied_column"):
        print_warnings(authority)
    print_result(result, as_json)
