"""Finds the data files of a published run, which keeps their names and hashes but no path."""

import glob
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import msgspec

from harness.config.build import PACKAGED
from harness.config.untrusted import is_address
from harness.core.files import cache_dir, write_whole
from harness.core.hashing import digest
from harness.runs.fingerprint import content_hash
from harness.store.fingerprint import flatten
from harness.store.run import Run

DATASET_KEYS = ("dataset.path", "dataset.databases")


def path_keys(run: Run) -> set[str]:
    """List the config keys whose values are paths."""
    return {*run.fingerprint.prompts, *run.fingerprint.files, *DATASET_KEYS} - run.fingerprint.settings.keys()


def remember_paths(run: Run) -> None:
    """Note in this machine's cache where a run's files are, so that its publisher need not say so again."""
    paths = {key: str(Path(path).absolute()) for key, path in _own_files(run).items()}
    write_whole(_memo(run), msgspec.json.encode(paths))


def possible_paths(published: Run, data: Path | None) -> Iterator[dict[str, object]]:
    """Yield each way to fill in the paths: from this machine's note, as they stand, or from under `data`."""
    memo = _memo(published)
    remembered = msgspec.json.decode(memo.read_bytes(), type=dict[str, str]) if memo.exists() else {}
    choices = {}
    for key, stored in _own_files(published).items():
        below = sorted(data.rglob(glob.escape(Path(stored).name))) if data and Path(stored).name else []
        tried = (Path(remembered.get(key, stored)), Path(stored), *below)
        places = [path for path in tried if path.exists() or "{database}" in str(path)]
        if expected := published.fingerprint.files.get(key):
            places = [path for path in places if content_hash(key, path) == expected][:1] or places[:1]
        choices[key] = list(dict.fromkeys(map(str, places))) or [stored]
    return (dict(zip(choices, paths, strict=True)) for paths in product(*choices.values()))


def _own_files(run: Run) -> dict[str, str]:
    """Pick out the files that neither the package nor the run's folder carries."""
    keys = path_keys(run) - run.fingerprint.prompts.keys()
    named = ((key, value) for key, value in flatten(run.config) if key in keys and isinstance(value, str))
    return {key: path for key, path in named if not (path.startswith(PACKAGED) or is_address(path))}


def _memo(run: Run) -> Path:
    return cache_dir("published") / f"{digest(run.summary.config_hash)[:16]}.json"
