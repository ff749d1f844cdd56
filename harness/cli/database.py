"""The options that `ask`, `query` and `serve` share, and how a result is printed."""

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness.cli.options import db_option
from harness.cli.output import note, print_json, print_table
from harness.core.errors import InputError
from harness.core.result import Result
from harness.core.text import printable
from harness.database.settings import Limits, Policy

if TYPE_CHECKING:
    from harness.database.authority import DatabaseAuthority

LISTS = {
    "allow-table": "Read only these tables. Each list option repeats, or takes commas; * is any text.",
    "deny-table": "Never read these tables, nor what derives from them.",
    "allow-column": "Read only these columns, as COLUMN or TABLE.COLUMN.",
    "deny-column": "Never read these columns, nor what derives from them.",
    "allow-function": "Trust these functions of your own.",
}
SAMPLING_LISTS = {
    "sample-column": "Show sample values of these columns, though they look secret or personal.",
    "personal-column": "Never show sample values of these columns. Queries may still read them.",
}
DEFAULTS = Limits(max_rows=1000)


def _split(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    names = tuple(name.strip() for text in given for name in text.split(",") if name.strip())
    if given and not names:  # An unset shell variable must not turn an allow list into "everything".
        raise click.BadParameter("it is empty. Give a name.")
    return names


def _limit(flag: str, field: str, text: str) -> Callable[[Any], Any]:
    kind = float if field in ("timeout_s", "max_cost") else int
    return click.option(
        flag, field, type=kind, default=getattr(DEFAULTS, field), show_default=True, help=text
    )


def _lists(flags: Mapping[str, str]) -> list[Callable[[Any], Any]]:
    return [
        click.option(
            f"--{flag}",
            f"{flag.replace('-', '_')}s",
            multiple=True,
            callback=_split,
            metavar="NAME",
            help=text,
        )
        for flag, text in flags.items()
    ]


OPTIONS = (
    db_option,
    *_lists(SAMPLING_LISTS),
    _limit("--timeout", "timeout_s", "Seconds that a query may run."),
    _limit("--max-rows", "max_rows", "Rows that a result may hold."),
    _limit("--max-bytes", "max_bytes", "Bytes that a result may hold."),
    _limit("--max-memory-mb", "max_memory_mb", "Memory that a query may use."),
    _limit("--max-cost", "max_cost", "Refuse a query whose plan costs more."),
    click.option(
        "--audit-log",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Append each decision to this file.",
    ),
)


def policy_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the allow and deny lists, and pass the command one `policy` in their place."""

    @wraps(command)
    def with_policy(*arguments: Any, **given: Any) -> None:
        policy = Policy(**{field: given.pop(field) for field in vars(Policy()) if field in given})
        command(*arguments, policy=policy, **given)

    return _with(_lists(LISTS), with_policy)


def database_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the database, its policy and its limits, and pass the command one `authority` in their place."""

    @policy_options
    @wraps(command)
    def with_authority(db: str, policy: Policy, audit_log: Path | None, **given: Any) -> None:
        from harness.database.authority import DatabaseAuthority

        limits = Limits(**{field: given.pop(field) for field in vars(DEFAULTS)})
        audit_log = audit_log and audit_log.expanduser()  # An MCP client starts us with no shell.
        with DatabaseAuthority(db, limits, policy, audit_log=audit_log) as authority:
            if audit_log and str(audit_log.resolve()) == authority.location.address:
                raise InputError("The audit log would be written into the database. Give another path.")
            if absence := authority.location.absence():
                raise InputError(absence)
            command(authority=authority, **given)

    return _with(OPTIONS, with_authority)


def _with(options: Sequence[Callable[[Any], Any]], command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(options):
        command = option(command)
    return command


def print_warnings(authority: "DatabaseAuthority") -> None:
    for warning in authority.warnings():
        note(f"Warning: {warning}")


def print_result(result: Result, as_json: bool, **extra: object) -> None:
    """Print a result. Ends the command with status 1 if the query was refused, failed or declined."""
    from harness.database.cells import to_json

    rows, reason = to_json(result.rows), "\n".join(map(printable, (result.reason or "").splitlines()))
    if as_json:
        sql = result.sql and result.sql.encode(errors="backslashreplace").decode()
        print_json(vars(result) | {"sql": sql, "rows": rows} | extra)
    elif result.ok:
        print_table(result.columns, (["NULL" if cell is None else cell for cell in row] for row in rows))
        cut = " (cut short by --max-rows or --max-bytes)" if result.truncated else ""
        note(f"{len(rows):,} row{'' if len(rows) == 1 else 's'}{cut}")
        for text in result.notes:
            note(f"Note: {printable(text)}")
    elif result.status == "no_query":
        click.echo(reason)
    else:
        note(f"{result.status.capitalize()}{f' ({result.code})' if result.code else ''}: {reason}")
    if result.status not in ("ok", "no_query"):
        raise click.exceptions.Exit(1)
