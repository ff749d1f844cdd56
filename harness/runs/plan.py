"""A run before it starts: its config, its data and its fingerprint."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from functools import cached_property
from itertools import count
from pathlib import Path
from secrets import randbelow
from typing import Any

from harness.config.build import components
from harness.core.errors import InputError
from harness.core.files import write_whole
from harness.core.hashing import digest
from harness.database.location import Location, locate
from harness.datasets.dataset import Dataset
from harness.models.protocol import traits
from harness.runs.config import Config
from harness.runs.fingerprint import take_fingerprint
from harness.runs.oracle import Oracle
from harness.runs.sources import commit
from harness.store.fingerprint import Fingerprint
from harness.store.run import Run
from harness.store.summary import Heading

_SERIALS = 10**9


@dataclass(frozen=True)
class Plan:
    label: str
    config: Config
    dataset: Dataset
    fingerprint: Fingerprint
    stamps: dict[str, tuple[Location, object]]
    """Each database, with the state of its files when they were last known to match the fingerprint."""

    @cached_property
    def run(self) -> Run:
        name = f"{self.config.arm}.{self.fingerprint.config_hash}.{self.fingerprint.run_id}"
        return Run(self.config.output_dir / "runs" / name)

    @property
    def live(self) -> bool:
        """Whether a database is on a server, so that the fingerprint does not cover its rows."""
        return any(location.live for location, _ in self.stamps.values())

    @property
    def external(self) -> bool:
        """Whether someone else's system answers, so that the fingerprint does not cover its workings."""
        return any(traits(model).external for _, model in self.config.models())

    def with_fingerprint(self, **parts: Any) -> "Plan":
        return replace(self, fingerprint=replace(self.fingerprint, **parts))

    def require_same_data(self, database: str) -> None:
        """Raise if a database's file no longer holds what the fingerprint says."""
        location, stamp = self.stamps[database]
        if (now := location.stamp()) == stamp:
            return
        alone = replace(self.dataset, databases={database: self.dataset.databases[database]})
        if alone.database_hashes()[database] != self.fingerprint.data.databases[database]:
            raise InputError(
                f"The database {location} changed while the run worked, so the run stopped unscored. "
                "Run the command again, on a copy if the file is in use."
            )
        self.stamps[database] = location, now

    def heading(self) -> Heading:
        config = self.config
        models = [model for _, model in config.models()]
        return Heading(
            arm=config.arm,
            label=self.label,
            config_hash=self.fingerprint.config_hash,
            dataset=self.dataset.name,
            metric=config.scorer.metric_name(self.dataset),
            model=" + ".join(dict.fromkeys(model.name for model in models)) or None,
            repeats=config.repeats,
            skipped=self.dataset.skipped,
            oracle=any(isinstance(part, Oracle) for _, part in components(config.pipeline)),
            replayed=any(traits(model).replays for model in models),
            commit=commit(),
            started=datetime.now(UTC).isoformat(timespec="seconds"),
        )


class Planner:
    """Plans the runs of one command, loading each dataset once."""

    def __init__(self) -> None:
        self._datasets: dict[str, Dataset] = {}

    def __call__(self, label: str, config: Config) -> Plan:
        key = digest([str(value) for value in (*vars(config.dataset).values(), config.policy)])
        if key not in self._datasets:
            self._datasets[key] = config.load_dataset()
        dataset = self._datasets[key]
        config = replace(config, today=config.today or date.today())  # A run may pass midnight.
        locations = {name: locate(one.location) for name, one in dataset.databases.items()}
        stamps: dict[str, tuple[Location, object]] = {
            name: (at, at.stamp()) for name, at in locations.items()
        }
        return Plan(label, config, dataset, take_fingerprint(config, dataset), stamps)


def unless_outdated(plans: Iterable[Plan]) -> Iterator[Plan]:
    """Give a plan on a live database or an external system the first serial whose run is not finished.

    Two systems that differ only in a masked option have one fingerprint, so each gets serials of its own.
    """
    seen = Counter[Run]()
    for plan in plans:
        if plan.live or plan.external:
            first = _first_serial(plan.config.output_dir) + seen[plan.run] * _SERIALS
            seen[plan.run] += 1
            numbered = (plan.with_fingerprint(serial=serial) for serial in count(first))
            yield next(one for one in numbered if not one.run.finished)
        else:
            yield plan


def _first_serial(output_dir: Path) -> int:
    """Give each output folder its own numbers, so that two checkouts' runs stay apart in a shared store."""
    path = output_dir / "fresh" / "first-serial"
    if not path.exists():
        write_whole(path, str(randbelow(_SERIALS)))
    return int(path.read_text())
