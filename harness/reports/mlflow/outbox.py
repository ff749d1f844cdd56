"""Migrates the outbox in which release 0.2.0 kept what a store had not yet received."""

import shutil
from collections.abc import Iterator
from dataclasses import replace

import msgspec

from harness.reports.mlflow.client import Experiment
from harness.reports.mlflow.entry import Entry
from harness.store.run import Run


def drain(experiment: Experiment) -> Iterator[Run]:
    """Write each waiting entry, and yield its run's folder, if there is one, to be logged in today's form."""
    destination = experiment.destination
    for path in sorted(destination.output_dir.glob(f"mlflow-outbox/{destination.id}/*/entry.json")):
        entry = msgspec.json.decode(path.read_bytes(), type=Entry)
        runs = [Run(folder) for folder in destination.output_dir.glob(f"runs/*.{entry.key}")]
        runs = [run for run in runs if run.finished]
        root = path.with_name("artifacts")
        files = {file.relative_to(root).as_posix(): file for file in root.rglob("*") if file.is_file()}
        if destination.is_remote:  # These two quote result cells.
            files.pop("inspector.html", None)
            files.pop("examples.json", None)
        with experiment.lock:
            logged = experiment.run_for(entry)
            experiment.write(logged, replace(entry, params={}, points=[]) if runs else entry)
            experiment.upload(logged, {name: file.read_bytes() for name, file in files.items()})
        yield from runs
        path.unlink(missing_ok=True)
        shutil.rmtree(path.parent, ignore_errors=True)
