"""Reads and writes one experiment of an MLflow store."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote, unquote

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, Run, RunTag, ViewType
from mlflow.store.db import utils as database_utils

from harness.core.errors import InputError
from harness.core.files import write_whole
from harness.core.hashing import digest
from harness.reports.mlflow import view
from harness.reports.mlflow.destination import ARTIFACTS, Destination, silenced
from harness.reports.mlflow.entry import LONGEST_VALUE, Entry, valid_key

KEY_TAG, NAME_TAG, NOTE_TAG = "sqlharness.key", "mlflow.runName", "mlflow.note.content"
HIDDEN = "mlflow.sqlharness."
"""Starts the tags that we keep for ourselves. The UI hides every tag under `mlflow.`."""
PROGRESS_TAG = f"{HIDDEN}progress"
_ARTIFACT_COLUMNS = {"experiments": "artifact_location", "runs": "artifact_uri", "trace_tags": "value"}


class Experiment:
    """Our experiment in a store. It is created, with its saved view, when it is first opened."""

    def __init__(self, destination: Destination) -> None:
        self.destination = destination
        # Processes that open a new store together race on its migrations, and two could create one run.
        self.lock = FileLock(f"{destination.file or destination.output_dir / 'mlflow'}.lock")
        with self.lock:
            self.client = _open_store(destination)
            self.id: str = self._find_or_create()

    def runs(self, filter_string: str = "") -> dict[str, Run]:
        """The runs that we logged, by key. Deleted ones count, so that they are not logged again."""
        runs, token = dict[str, Run](), None
        while True:
            page = self.client.search_runs([self.id], filter_string, ViewType.ALL, page_token=token)
            runs |= {run.data.tags[KEY_TAG]: run for run in page if KEY_TAG in run.data.tags}
            if not (token := page.token):
                return runs

    def run_for(self, entry: Entry) -> Run:
        """The entry's run, which is created, or restored if it was deleted."""
        run = self.runs(f"tags.`{KEY_TAG}` = '{entry.key}'").get(entry.key)
        if run is None:
            return self.client.create_run(self.id, entry.started_ms, {KEY_TAG: entry.key}, entry.name)
        if run.info.lifecycle_stage != "active":
            self.client.restore_run(run.info.run_id)
        return run

    def write(self, run: Run, entry: Entry) -> None:
        run_id, had = run.info.run_id, run.data
        params = {valid_key(name): value[:LONGEST_VALUE] for name, value in entry.params.items()}
        metrics = [Metric(valid_key(p.name), p.value, p.time_ms, p.step) for p in entry.points]
        self.client.log_batch(
            run_id,
            # A total that is logged twice becomes a series, which the UI draws as a line rather than a bar.
            metrics=[m for m in metrics if m.step or had.metrics.get(m.key) != m.value],
            params=[Param(name, value) for name, value in params.items() if name not in had.params],
            tags=[RunTag(valid_key(name), text[:LONGEST_VALUE]) for name, text in entry.tags.items() if text],
            synchronous=True,
        )
        for name in had.tags.keys() & {name for name, text in entry.tags.items() if not text}:
            self.client.delete_tag(run_id, name)
        if entry.status == "RUNNING":
            self.client.update_run(run_id, status=entry.status)
        else:
            self.client.set_terminated(run_id, entry.status, entry.ended_ms)

    def write_jobs(self, entries: Sequence[Entry]) -> None:
        """Write the part of each job's record that its run lacks."""
        with self.lock:
            logged = self.runs()
            for entry in entries:
                tags = logged[entry.key].data.tags if entry.key in logged else {}
                status, sent = tags.get(PROGRESS_TAG, "NEW 0").split()
                if (status, int(sent)) != (entry.status, len(entry.points)):
                    run = self.run_for(entry)
                    self.write(run, replace(entry, points=entry.points[int(sent) :]))
                    progress = f"{entry.status} {len(entry.points)}"
                    self.client.set_tag(run.info.run_id, PROGRESS_TAG, progress, synchronous=True)

    def set_unless_edited(self, run: Run, tag: str, text: str, original: str = "") -> None:
        """Set a run's name or description, unless the user has changed the one that we last set."""
        text, memo = text[:LONGEST_VALUE], f"{HIDDEN}wrote.{tag}"
        current = run.data.tags.get(tag, "")
        if current != text and (current == original or run.data.tags.get(memo) == digest(current)):
            tags = [RunTag(tag, text), RunTag(memo, digest(text))]
            self.client.log_batch(run.info.run_id, tags=tags, synchronous=True)

    def add_to_group(self, run: Run, group_id: str, name: str) -> None:
        """Groups are dataset inputs, since the UI lists a run under each of those but under one tag only."""
        if group_id not in groups_of(run):
            dataset = Dataset(name[:500], group_id, "sqlharness", "{}")
            self.client.log_inputs(
                run.info.run_id, [DatasetInput(dataset, [InputTag("mlflow.data.context", "eval")])]
            )

    def upload(self, run: Run, files: Mapping[str, bytes]) -> None:
        with TemporaryDirectory() as folder:
            for name, content in files.items():
                write_whole(Path(folder, name), content)
            self.client.log_artifacts(run.info.run_id, folder)

    def _find_or_create(self) -> str:
        name, tags = self.destination.experiment, view.experiment_tags()
        found = self.client.get_experiment_by_name(name)
        if found is None:
            # With no server in front of it, a database would put the artifacts in ./mlruns.
            root = None if self.destination.is_served else self.destination.artifact_root.as_uri()
            return self.client.create_experiment(name, root, {} if name.endswith(view.JOBS) else tags)
        if found.lifecycle_stage != "active":
            raise InputError(f"experiment {name!r} is deleted: restore it or set tracking.experiment")
        if found.tags.get(view.TAG, tags[view.TAG]) != tags[view.TAG]:  # An earlier release saved this view.
            self.client.set_experiment_tag(found.experiment_id, view.TAG, tags[view.TAG])
        return found.experiment_id


def groups_of(run: Run) -> dict[str, str]:
    """The names of a run's groups, by id."""
    return {one.dataset.digest: one.dataset.name for one in run.inputs.dataset_inputs} if run.inputs else {}


@contextmanager
def opened(destination: Destination) -> Iterator[Experiment]:
    """Open an experiment, with MLflow's own messages and retries turned off until the block ends."""
    retries, database_utils.MAX_RETRY_COUNT = database_utils.MAX_RETRY_COUNT, 1  # It has no setting.
    try:
        with silenced("mlflow", "alembic", "urllib3"):
            yield Experiment(destination)
    finally:
        database_utils.MAX_RETRY_COUNT = retries


def _open_store(destination: Destination) -> MlflowClient:
    if file := destination.file:
        if not file.exists():
            _create_database(file)
            _disconnect(MlflowClient(destination.uri))  # It may hold a deleted store of the same name open.
        elif not destination.named_uri:
            _relocate_artifacts(file, destination.artifact_root)
    return MlflowClient(destination.uri)


def _create_database(file: Path) -> None:
    """Build the store under another name, since one whose migrations were interrupted cannot be opened."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=file.parent, prefix=".") as folder:
        draft = Path(folder, file.name)
        _disconnect(MlflowClient(f"sqlite:///{quote(draft.as_posix(), '/:')}"))
        draft.replace(file)


def _disconnect(client: MlflowClient) -> None:
    client._tracking_client.store.engine.dispose()


def _exists(uri: str) -> bool:
    return Path(unquote(uri.removeprefix("file://"))).exists()


def _relocate_artifacts(file: Path, root: Path) -> None:
    """Point a store that was moved or copied at the artifacts beside it. MLflow keeps absolute paths."""
    new = root.as_uri()
    with closing(sqlite3.connect(file, timeout=20)) as connection, connection:
        ours = connection.execute(
            "SELECT DISTINCT artifact_location FROM experiments WHERE artifact_location LIKE ?",
            [f"file://%/{ARTIFACTS}"],
        )
        for old in {location for (location,) in ours} - {new}:
            runs = connection.execute(
                "SELECT run_uuid FROM runs WHERE instr(artifact_uri, ?) = 1", [f"{old}/"]
            )
            if not any((root / run_id).is_dir() for (run_id,) in runs.fetchall()) and _exists(old):
                continue  # Another output folder logs to this store, and keeps the artifacts.
            for table, column in _ARTIFACT_COLUMNS.items():
                connection.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE instr({column} || '/', :old || '/') = 1",
                    {"old": old, "new": new},
                )
