"""What is checked and said before the first model call: the gold audit, the estimate, and what changed."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from harness.config.build import components
from harness.core.errors import InputError
from harness.models.protocol import destination
from harness.reports.tables import some
from harness.runs.estimate import Estimate, estimate
from harness.runs.evaluator import Evaluator
from harness.runs.plan import Plan
from harness.scoring.audit.flags import Flag
from harness.scoring.audit.gold import audit
from harness.store.fingerprint import Fingerprint
from harness.store.run import list_runs

MOST_NAMED = 6


@dataclass(frozen=True)
class Preflight:
    label: str
    config_hash: str
    n: int
    skipped: int
    flags: Mapping[str, tuple[Flag, ...]]
    """The gold audit's findings, by example id."""
    estimate: Estimate
    changed: list[str]
    """The parts of the fingerprint that differ from this arm's last run."""
    fingerprint: Fingerprint
    destinations: list[str]
    """The hosts and programs that are sent the questions and the schema."""
    warnings: list[str]
    """What cannot be read of the databases, the policy's entries that match nothing, and gold in the log."""

    def lines(self) -> Iterator[str]:
        skipped = (
            f", {self.skipped} skipped, since their database is absent or in the cloud"
            if self.skipped
            else ""
        )
        yield f"{self.label} ({self.config_hash}): {self.n} examples{skipped}; {self.estimate}"
        if self.destinations:
            yield f"  Prompts go to {', '.join(self.destinations)}"
        yield from (f"  {warning}" for warning in self.warnings)
        if self.changed:
            yield f"  A new run. Changed since the last one: {some(self.changed, MOST_NAMED)}"
        if self.flags:
            codes = Counter(flag.code for flags in self.flags.values() for flag in flags)
            yield "  Gold audit: " + ", ".join(f"{count} {code}" for code, count in codes.most_common())


async def preflight(plan: Plan, evaluator: Evaluator) -> Preflight:
    flags = audit(evaluator.scorer, plan.dataset.examples)
    models = [model for key, model in components(plan.config) if key.endswith(".model")]
    return Preflight(
        label=plan.label,
        config_hash=plan.fingerprint.config_hash,
        n=len(plan.dataset.examples),
        skipped=plan.dataset.skipped,
        flags={id: found for id, found in flags.items() if found},
        estimate=await estimate(evaluator),
        changed=_changed(plan),
        fingerprint=plan.fingerprint,
        destinations=sorted(set(filter(None, map(destination, models)))),
        warnings=[
            *_leaks(plan, evaluator),
            *(warning for authority in evaluator.authorities.values() for warning in authority.warnings()),
        ],
    )


def _leaks(plan: Plan, evaluator: Evaluator) -> Iterator[str]:
    """Report the examples whose gold query is in the log that the arm learns from."""
    if (log := plan.config.context.log) is None:
        return
    from harness.datasets.context.logs import logged, read_log

    dialects = {authority.dialect for authority in evaluator.authorities.values()}
    examples = plan.dataset.examples
    calls = (sql for dialect in dialects for sql in read_log(log, dialect))
    found = logged((sql for example in examples for sql in example.queries), calls)
    if ids := [example.id for example in examples if found.intersection(example.queries)]:
        named = ", ".join(ids[:MOST_NAMED]) + (", ..." if ids[MOST_NAMED:] else "")
        yield (
            f"The query log contains the gold query of {len(ids)} of {len(examples)} examples ({named}), "
            "so their scores may not hold for new questions."
        )


def _changed(plan: Plan) -> list[str]:
    prefix = f"{plan.config.arm}."
    earlier = [run for run in list_runs(plan.config.output_dir) if run.folder.name.startswith(prefix)]
    if not earlier or plan.run in earlier:
        return []
    same_arm = [run for run in earlier if plan.fingerprint.config_hash in run.folder.name]
    try:
        keys = plan.fingerprint.differences((same_arm or earlier)[-1].fingerprint)
    except InputError:
        return []
    keys = [key.removeprefix("settings.") for key in keys]
    # A component that was swapped is named once, without its options.
    swapped = [key.removesuffix("._target_") for key in keys if key.endswith("._target_")]
    named = (
        min((part for part in swapped if key.startswith(f"{part}.")), key=len, default=key) for key in keys
    )
    return list(dict.fromkeys(named))
