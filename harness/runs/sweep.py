"""One command's runs: compose them all, then finish each, whatever becomes of the others."""

import asyncio
import logging
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from harness.config.compose import Composer
from harness.core.blocking import wait_for
from harness.core.crashes import in_users_code, report_crash
from harness.core.errors import HarnessError, InputError
from harness.core.files import write_whole
from harness.core.hashing import digest
from harness.models.gateway import Gateway
from harness.reports.mlflow.tracking import Tracking, log_runs
from harness.runs.config import Config, read_configs
from harness.runs.grid import fitted
from harness.runs.labels import command, labels
from harness.runs.loop import RESUMABLE_FOR_S, complete
from harness.runs.plan import Plan, Planner, unless_outdated
from harness.store.launches import Launch, recording
from harness.store.run import Run

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunResult:
    """What became of one arm."""

    label: str
    tracking: Tracking | None
    """None if the arm failed before it started, so that there is nothing to log."""
    output_dir: Path
    run: Run | None = None
    error: HarnessError | None = None


@dataclass(frozen=True)
class Sweep:
    jobs: list[list[str]]
    """The overrides of each run."""
    composer: Composer
    overrides: Sequence[str] = ()
    """As they were typed, if these jobs are their expansion."""
    fixed: set[str] | None = None
    """The keys that do not vary, when these jobs are one step of a search."""

    def configs(self) -> list[tuple[str, Config]]:
        """Build every labelled config, so that a mistake in any stops the command before it spends."""
        configs = read_configs([self.composer.compose(job) for job in self.jobs])
        names = labels([config.arm for config in configs], self.jobs, self.fixed)
        return list(zip(names, configs, strict=True))

    def run(self, in_worker: Callable[[], None] = lambda: None) -> list[RunResult]:
        """Finish every run. `in_worker` sets up each process of a parallel launcher."""
        planner, results, plans = Planner(), list[RunResult](), dict[int, Plan]()
        for number, (label, config) in enumerate(self.configs()):
            results.append(RunResult(label, config.tracking, config.output_dir))
            try:
                plans[number] = planner(label, config)
            except HarnessError as error:
                results[number] = replace(results[number], tracking=None, error=error)
        if not plans:
            return results
        config = next(iter(plans.values())).config
        # The arms share one account, so a budget covers the whole command and its resumptions.
        folders = sorted(plan.run.folder.name for plan in plans.values())
        account = digest(folders if self.fixed is None else list(self.overrides))[:8]
        fresh = any(plan.config.fresh for plan in plans.values())
        marker = config.output_dir / "fresh" / (account if fresh else f"{account}-system")
        if fresh or any(plan.external for plan in plans.values()):
            scope = _fresh_scope(marker, config)
            plans = {
                n: plan.with_fingerprint(fresh=scope) if plan.config.fresh else plan
                for n, plan in plans.items()
            }
            if self.fixed is None:  # Asking anew gets a new budget, but a search's trials share one.
                account = scope[:8]
        plans = dict(zip(plans, unless_outdated(plans.values()), strict=True))
        outcomes = self._finish(plans, f"{config.dataset.name}-{account}", in_worker)
        for number, outcome in zip(plans, outcomes, strict=True):
            result = results[number]
            results[number] = (
                replace(result, run=outcome) if isinstance(outcome, Run) else replace(result, error=outcome)
            )
        if all(isinstance(outcome, Run) for outcome in outcomes):
            marker.unlink(missing_ok=True)
        return results

    def _finish(
        self, plans: dict[int, Plan], account: str, in_worker: Callable[[], None]
    ) -> list[Run | HarnessError]:
        launches = [(plan, self._launch(number, plans)) for number, plan in plans.items()]
        if self.fixed is not None or not self.composer.uses_plugin("launcher", self.jobs[0]):
            return wait_for(_finish_in_turn(launches, account))

        def task(number: int, _overrides: list[str]) -> Run | HarnessError:
            in_worker()
            return asyncio.run(_finish_in_turn([launches[number]], account))[0]

        return self.composer.launch([self.jobs[number] for number in plans], task)

    def _launch(self, number: int, plans: dict[int, Plan]) -> Launch:
        return Launch(
            label=plans[number].label,
            command=command(self.composer, self.jobs[number]),
            sweep_command=command(self.composer, self.overrides, multirun=True) if self.overrides else "",
            sweep=tuple(plan.run.folder.name for plan in plans.values()),
            destination=plans[number].config.tracking.destination_id,
        )


def sweep(overrides: Sequence[str], multirun: bool = True, composer: Composer | None = None) -> Sweep:
    """Expand a command's overrides into its grid of jobs."""
    composer = composer or Composer()
    return Sweep(fitted(composer, composer.grid(overrides, multirun)), composer, overrides)


def track(results: Sequence[RunResult]) -> None:
    """Log the runs to each MLflow store that they name."""
    stores = {(one.output_dir, one.tracking.destination_id): one.tracking for one in results if one.tracking}
    for (output_dir, _), tracking in stores.items():
        log_runs(tracking, output_dir)


def finished_runs(results: Sequence[RunResult]) -> list[Run]:
    """Log the runs and return them, or raise the first arm's error."""
    track(results)
    for result in results:
        if result.error:
            raise result.error
    return [result.run for result in results if result.run]


async def _finish_in_turn(launches: Sequence[tuple[Plan, Launch]], account: str) -> list[Run | HarnessError]:
    outcomes, gateways = [], dict[str, Gateway]()
    async with AsyncExitStack() as stack:
        for plan, launch in launches:
            config = plan.config
            key = (config.output_dir / "cache", config.spending, plan.fingerprint.fresh)
            if repr(key) not in gateways:
                gateways[repr(key)] = await stack.enter_async_context(Gateway(*key, account=account))
            outcomes.append(await _finish_one(plan, launch, gateways[repr(key)]))
    return outcomes


async def _finish_one(plan: Plan, launch: Launch, gateway: Gateway) -> Run | HarnessError:
    spent_before = gateway.spent_usd
    try:
        with recording(plan.run, launch, lambda: gateway.spent_usd - spent_before):
            try:
                return await complete(plan, gateway)
            finally:
                await gateway.drain()
    except HarnessError as error:
        return error
    except Exception as error:
        if in_users_code(error):
            return report_crash(error)
        if isinstance(error, OSError):
            return InputError(f"{error}. Fix that, and the same command resumes the run.")
        log.error("%s crashed", plan.label, exc_info=error)
        return HarnessError(f"{type(error).__name__}: {error}")


def _fresh_scope(marker: Path, config: Config) -> str:
    """Name a new part of the reply cache, unless this very command was cut short and is now resumed."""
    waits_for_batch = config.spending.batch != "never"
    if not marker.exists() or not (waits_for_batch or time.time() - marker.stat().st_mtime < RESUMABLE_FOR_S):
        write_whole(marker, uuid.uuid4().hex)
    elif config.fresh:
        log.info("Resuming a command that did not finish. To start over instead, delete %s.", marker)
    return marker.read_text()
