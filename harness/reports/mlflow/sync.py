"""Brings an experiment up to date with run folders, which are the record."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import cycle, islice

from mlflow.entities import Run as Logged

from harness.core.hashing import digest, file_digest
from harness.reports.mlflow import names, view
from harness.reports.mlflow.artifacts import run_artifacts, sweep_artifacts
from harness.reports.mlflow.client import HIDDEN, NAME_TAG, NOTE_TAG, Experiment, groups_of
from harness.reports.mlflow.destination import WITH_CELLS, Detail
from harness.reports.mlflow.entry import Job
from harness.reports.mlflow.figures import description, run_entry, run_key
from harness.reports.mlflow.outbox import drain
from harness.reports.mlflow.traces import log_traces
from harness.store.launches import Launch, read_launches
from harness.store.run import SUMMARY, Run

COLOR_TAG = "mlflow.runColor"
VERSION_TAG = f"{HIDDEN}version"
"""Hashes of a run's own state and of its sweeps', when it was last logged in full."""
LABEL_TAG = f"{HIDDEN}label"
"""A run's name before it was told apart from its namesakes."""
SWEEP_TAG = f"{HIDDEN}sweep"
"""The id of a run's first sweep, whose comparison is the artifact folder `sweep`."""


@dataclass(frozen=True)
class Sweep:
    id: str
    command: str
    runs: tuple[Run, ...]


class Sync:
    """One pass over an experiment, which knows what the experiment held when it began."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.logged = experiment.runs()
        self._group_names = {id: name for run in self.logged.values() for id, name in groups_of(run).items()}
        self._changed = False
        self._colors = islice(cycle(view.COLORS), len(self.logged), None)
        self._results = cache(_results)
        self._comparison = cache(sweep_artifacts)

    def catch_up(self, traces: int) -> None:
        """Log the output folder's runs and jobs that were meant for this experiment and that it lacks."""
        destination = self.experiment.destination
        local = not destination.is_remote
        for run in drain(self.experiment):
            self._log(run, Detail(traces, local))
        problems = []
        # Unlike `list_runs`, this finds the runs that failed before they had a fingerprint.
        for run in map(Run, sorted(destination.output_dir.glob("runs/*.*.*"))):
            try:
                self._catch_up_run(run, traces)
            except Exception as error:
                # A damaged or refused run must not hold up the rest. A store that has gone raises here.
                self.experiment.client.get_experiment(self.experiment.id)
                problems.append(error)
        if self._changed:
            self._rename_namesakes()
        if jobs := Job.stored(destination):
            Experiment(replace(destination, experiment=destination.experiment + view.JOBS)).write_jobs(jobs)
        if problems:
            raise problems[0]

    def log(self, runs: Iterable[Run], detail: Detail | None) -> list[str]:
        """Create or update runs, and return their MLflow ids. With no `detail`, only figures are logged."""
        run_ids = [self._log(run, detail) for run in runs]
        if run_ids:
            self._rename_namesakes()
        return run_ids

    def _catch_up_run(self, run: Run, traces: int) -> None:
        if (asked := self._launches_here(run)) and self.lacks(run):
            may_send = str(asked[-1].destination).endswith(WITH_CELLS)
            self._log(run, Detail(traces, may_send or not self.experiment.destination.is_remote))
        elif (found := self.logged.get(run_key(run))) and _needs_upgrade(found) and run.finished:
            self._log(run, None)

    def holds(self, run: Run) -> bool:
        return run_key(run) in self.logged

    def lacks(self, run: Run) -> bool:
        """Whether the experiment lacks this run, or holds an earlier state of it or of its sweeps."""
        if (found := self.logged.get(run_key(run))) is None:
            return True
        had, has = found.data.tags.get(VERSION_TAG, "").split(), self._version(run).split()
        # A run that the user deleted does not come back for a change in its sweep's other runs.
        return had != has if found.info.lifecycle_stage == "active" else had[:1] != has[:1]

    def _log(self, run: Run, detail: Detail | None) -> str:
        self._changed = True
        experiment, launches, version = self.experiment, self._launches(run), self._version(run)
        entry, sweeps = run_entry(run, launches), _sweeps(run, launches)
        with experiment.lock:
            logged = experiment.run_for(entry)
            run_id, groups = logged.info.run_id, self._groups(run, sweeps, logged)
            for group_id, name in groups.items():
                experiment.add_to_group(logged, group_id, name)
            first = _first_sweep(logged, sweeps)
            tags = {LABEL_TAG: entry.name, SWEEP_TAG: first}
            if first in groups:
                tags["sweep"] = groups[first]
            if COLOR_TAG not in logged.data.tags:
                tags[COLOR_TAG] = next(self._colors)
            experiment.write(logged, replace(entry, tags=entry.tags | tags))
            comparisons = {
                "sweep" if sweep.id == first else f"sweep-{sweep.id}": paired
                for sweep in sweeps
                if len(paired := _paired(run, sweep)) > 1
            }
            page = f"#/experiments/{experiment.id}/runs/{run_id}"
            experiment.set_unless_edited(logged, NOTE_TAG, description(run, launches, page, [*comparisons]))
            if detail and run.finished:
                files = run_artifacts(run, detail.cells, detail.plots)
                for folder, paired in comparisons.items():
                    files |= {f"{folder}/{name}": data for name, data in self._comparison(paired).items()}
                experiment.upload(logged, files)
                log_traces(experiment, run_id, run, detail.traces, detail.cells)
            if detail:  # Last, so that an interrupted run is logged again.
                experiment.client.set_tag(run_id, VERSION_TAG, version, synchronous=True)
        return run_id

    def _rename_namesakes(self) -> None:
        """Give the runs that share a label names that tell them apart."""
        by_label: defaultdict[str, dict[str, Logged]] = defaultdict(dict)
        for key, run in self.experiment.runs().items():
            if LABEL_TAG in run.data.tags and run.info.lifecycle_stage == "active":
                by_label[run.data.tags[LABEL_TAG]][key] = run
        for label, runs in by_label.items():
            params, ids = [run.data.params for run in runs.values()], [key[-8:] for key in runs]
            for run, name in zip(runs.values(), names.distinct_names(label, params, ids), strict=True):
                self.experiment.set_unless_edited(run, NAME_TAG, name, original=label)

    def _groups(self, run: Run, sweeps: Sequence[Sweep], logged: Logged) -> dict[str, str]:
        """A run is listed under each of its sweeps. One that has none is listed under its data."""
        groups = {sweep.id: names.sweep_name(sweep.runs, sweep.command) for sweep in sweeps}
        if SWEEP_TAG not in logged.data.tags and "sweep" in logged.data.tags:
            groups[_first_sweep(logged, ())] = logged.data.tags["sweep"]
        if not groups and not groups_of(logged) and run.finished:
            groups = {digest(run.fingerprint.data)[:6]: names.data_name([run])}
        return {id: self._group_names.setdefault(id, name) for id, name in groups.items()}

    def _launches_here(self, run: Run) -> list[Launch]:
        here = self.experiment.destination.id
        return [one for one in read_launches(run) if (one.destination or "").startswith(here)]

    def _launches(self, run: Run) -> list[Launch]:
        """Sweeps that logged elsewhere stay out of this experiment, unless the run is here by `track`."""
        return self._launches_here(run) or read_launches(run)

    def _version(self, run: Run) -> str:
        launches = self._launches(run)
        peers = {sweep.id: [*map(self._results, sweep.runs)] for sweep in _sweeps(run, launches)}
        return f"{digest([self._results(run), launches])[:16]} {digest(peers)[:16]}"


def _needs_upgrade(logged: Logged) -> bool:
    """Whether release 0.2.0 logged a run, which then lacks the saved view's columns and its group."""
    return LABEL_TAG not in logged.data.tags and logged.info.lifecycle_stage == "active"


def _results(run: Run) -> str | None:
    return file_digest(run.folder / SUMMARY) if run.finished else None


def _sweeps(run: Run, launches: Sequence[Launch]) -> list[Sweep]:
    """The sweeps that a run took part in, oldest first. A sweep is identified by its runs."""
    sweeps: dict[str, Sweep] = {}
    for launch in launches:
        if len(members := dict.fromkeys(launch.sweep)) > 1:
            id = digest(sorted(members))[:6]
            runs = tuple(Run(run.folder.with_name(name)) for name in members)
            sweeps.setdefault(id, Sweep(id, launch.sweep_command, runs))
    return list(sweeps.values())


def _first_sweep(logged: Logged, sweeps: Sequence[Sweep]) -> str:
    """The id of the sweep that a run was first logged with. Release 0.2.0 kept only that sweep's name."""
    tags = logged.data.tags
    if SWEEP_TAG in tags:
        return tags[SWEEP_TAG]
    return digest(tags["sweep"])[:6] if "sweep" in tags else next((sweep.id for sweep in sweeps), "")


def _paired(run: Run, sweep: Sweep) -> tuple[Run, ...]:
    """The sweep's scored runs on the same data as this one."""
    if not run.finished or run.summary.accuracy is None:
        return ()
    return tuple(one for one in sweep.runs if one.finished and one.fingerprint.data == run.fingerprint.data)
