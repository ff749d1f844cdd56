"""The `sqlharness` command: finds a subcommand, and turns expected failures into one line."""

import atexit
import gc
from importlib import import_module
from typing import Any

import click

from harness.cli.messages import show_messages
from harness.core.crashes import in_users_code, report_crash
from harness.core.errors import HarnessError
from harness.core.secrets import redact

# Each is the `command` of the module with its name, imported only when called, so that help is instant.
COMMANDS = {
    "run": "Run one arm, or sweep several.",
    "preflight": "Fingerprint a run, audit its gold and estimate its cost.",
    "list": "List local and published runs.",
    "publish": "Freeze a run under experiments/.",
    "reproduce": "Rerun a published arm and compare every verdict.",
    "score": "Score files of predictions.",
    "audit": "Flag gold that may be wrong, or that systems outvote.",
    "compare": "Compare runs with paired tests.",
    "gate": "Fail when a candidate run is worse than a baseline.",
    "inspect": "Write a run's traces as one HTML page.",
    "ui": "Open MLflow's UI on the latest runs.",
    "track": "Log stored or published runs to MLflow.",
    "ask": "Answer one question on a database.",
    "query": "Run one read-only query through the guard.",
    "serve": "Serve a database to an MCP client on stdio.",
    "mine": "List the filters, measures and joins that a query log habitually uses.",
    "init": "Start a golden suite from a database.",
    "load": "Copy SQLite databases into a PostgreSQL or MySQL server.",
    "export": "Write a run's answers as chat-format training data.",
    "train": "Train the catalog, ranker or parser, or sample a teacher.",
    "measure": "Measure one stage on its own.",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"harness.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        gc.set_threshold(50_000)  # Most of our objects come from imports and live to the end.
        atexit.register(gc.freeze)  # It spares the exit a search for garbage among them.
        show_messages()
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except click.UsageError as error:  # It may quote a stray argument, such as a URL.
            error.message = redact(error.message)  # type: ignore[misc]
            raise
        except HarnessError as error:
            raise _one_line(error) from error
        except Exception as error:
            if in_users_code(error):
                raise _one_line(report_crash(error)) from error
            if isinstance(error, OSError):
                raise _one_line(error) from error
            raise


def _one_line(error: HarnessError | OSError) -> click.ClickException:
    failure = click.ClickException(" ".join(redact(str(error)).split("\n")))
    failure.exit_code = getattr(error, "exit_code", 2)  # type: ignore[misc]
    return failure


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sqlharness")
def main() -> None:
    """Reproducible text-to-SQL experiments, and a read-only guard for real databases.

    \b
    Example:
      sqlharness run -m arm=direct,full
    """
