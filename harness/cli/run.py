import signal
import sys
from contextlib import redirect_stdout
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING

import click

from harness.cli.messages import show_messages
from harness.cli.options import config_dir_option, config_name_option, multirun_option, overrides_argument
from harness.cli.output import json_option, note, print_json, print_table

if TYPE_CHECKING:
    from harness.runs.sweep import RunResult, Sweep


class RunCommand(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from harness.config.names import CONF

        groups = {group.name: sorted(path.stem for path in group.glob("*.yaml")) for group in CONF.iterdir()}
        rows = [
            (f"{name}=", ", ".join(choices))
            for name, choices in sorted(groups.items())
            if choices[1:] and name not in ("train", "measure", "selector")
        ]
        with formatter.section("Groups and their choices"):
            formatter.write_dl(rows)


@click.command(cls=RunCommand)
@overrides_argument
@multirun_option
@config_dir_option
@config_name_option
@click.option(
    "--stage-costs", is_flag=True, help="Rerun with gold in place of each stage, and report the gain."
)
@click.option(
    "--cfg", "-c", type=click.Choice(["job", "hydra", "all"]), help="Print the config, and run nothing."
)
@click.option("--resolve", is_flag=True, help="With --cfg, resolve interpolations.")
@click.option("--package", "-p", help="With --cfg, print only this key.")
@click.option(
    "--info",
    "-i",
    type=click.Choice(["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]),
    is_flag=False,
    flag_value="all",
    help="Print Hydra's report on how the config is composed.",
)
@json_option
def command(
    overrides: tuple[str, ...],
    multirun: bool,
    config_dir: Path | None,
    config_name: str,
    stage_costs: bool,
    cfg: str | None,
    resolve: bool,
    package: str | None,
    info: str | None,
    as_json: bool,
) -> None:
    """Run one arm, or sweep several. The same command again resumes it.

    \b
    Example:
      sqlharness run -m arm=direct,full dataset=bird dataset.path=data/bird/dev.json
    """
    from harness.config.compose import Composer

    composer = Composer(config_name, config_dir)
    if cfg or info:
        from harness.config.show import config_text, info_text

        job = composer.first_job(overrides) if multirun else composer.expand(overrides)[0]
        text = (
            info_text(composer, job, info)
            if info
            else config_text(composer, job, cfg or "", resolve, package)
        )
        return click.echo(text, nl=False)

    from harness.runs.search import run_jobs
    from harness.runs.sweep import sweep, track

    previous = signal.signal(signal.SIGTERM, _stop_as_on_ctrl_c)
    click.get_current_context().call_on_close(lambda: signal.signal(signal.SIGTERM, previous))
    if stage_costs:
        return _print_stage_costs(sweep(overrides, multirun, composer=composer), as_json)
    with redirect_stdout(sys.stderr):  # What a user's own code prints is no part of the result.
        results = run_jobs(composer, overrides, multirun, in_worker=show_messages)
    runs = [result.run for result in results if result.run]
    if runs and as_json:
        summaries = [vars(run.summary) | {"folder": run.folder} for run in runs]
        print_json(summaries if multirun or len(results) > 1 else summaries[0])
    elif runs:
        from harness.cli.summaries import print_summaries

        print_summaries(runs)
    status = _print_errors(results)
    track(results)
    if status:
        raise SystemExit(status)


def _stop_as_on_ctrl_c(_signal: int, frame: FrameType | None) -> None:
    """Let a run that a scheduler ends keep the replies in flight, and stop the programs that it started."""
    handler = signal.getsignal(signal.SIGINT)  # A shell's background job has none.
    (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)


def _print_errors(results: "list[RunResult]") -> int:
    """Print why arms failed, once if they all did for one reason, and return the exit status."""
    errors = [(result.label, result.error) for result in results if result.error]
    if len(errors) == len(results) and len({str(error) for _, error in errors}) == 1:
        note(f"Error: {' '.join(str(errors[0][1]).splitlines())}")
    else:
        for label, error in errors:
            note(f"Error in {label}: {error}")
    return max((error.exit_code for _, error in errors), default=0)


def _print_stage_costs(jobs: "Sweep", as_json: bool) -> None:
    from harness.runs.stage_costs import stage_costs

    costs = stage_costs(jobs)
    if as_json:
        return print_json(costs)
    rows = [(c.stage, f"{c.points:+.1f}", c.gained, c.lost, c.n, c.attributed) for c in costs]
    print_table(("stage", "points with gold", "gained", "lost", "n", "failures attributed"), rows)
