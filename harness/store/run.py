"""A run's folder: its four files, and how to find one."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from harness.core.errors import InputError
from harness.core.files import write_whole
from harness.core.trace import Trace
from harness.store.fingerprint import Fingerprint
from harness.store.summary import Summary

T = TypeVar("T")

FORMAT = 1
CONFIG, FINGERPRINT, TRACES, SUMMARY = "config.yaml", "fingerprint.json", "traces.jsonl", "summary.json"
OUTPUTS, EXPERIMENTS = Path("outputs"), Path("experiments")


class _Versioned(msgspec.Struct):
    format: int = FORMAT


class _Key(msgspec.Struct):
    id: str
    repeat: int = 0


@dataclass(frozen=True)
class Run:
    """A local or published run. It has a summary only once every example has a trace."""

    folder: Path

    @cached_property
    def config(self) -> dict[str, Any]:
        import yaml

        path = self.folder / CONFIG
        try:
            config = yaml.safe_load(path.read_bytes())
        except (yaml.YAMLError, RecursionError) as error:
            raise InputError(f"not a plain YAML config ({error}). Restore the file.", path) from error
        if not isinstance(config, dict):
            raise InputError("not a config. Restore the file.", path)
        return config

    @cached_property
    def fingerprint(self) -> Fingerprint:
        return _decode((self.folder / FINGERPRINT).read_bytes(), Fingerprint, self.folder / FINGERPRINT)

    @cached_property
    def summary(self) -> Summary:
        self.require_finished()
        return _decode((self.folder / SUMMARY).read_bytes(), Summary, self.folder / SUMMARY)

    def require_finished(self) -> None:
        if not self.finished:
            raise InputError(
                "this run is not finished. Give its `run` command again to resume it.", self.folder
            )

    @property
    def finished(self) -> bool:
        return (self.folder / SUMMARY).is_file()

    def prompt(self, key: str) -> Path:
        """The run's own copy of the prompt under a config key."""
        return self.folder / "prompts" / Path(f"{key}.txt").name

    def traces(self) -> Iterator[Trace]:
        """Every whole trace. A torn last line is not one."""
        path = self.folder / TRACES
        if not path.exists():
            return
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if line.endswith(b"\n") and line.strip():
                    yield _decode(line, Trace, path, number)

    def start(self, config: dict[str, Any], fingerprint: Fingerprint) -> None:
        import yaml

        write_whole(self.folder / CONFIG, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
        write_whole(self.folder / FINGERPRINT, _pretty(fingerprint))

    @contextmanager
    def appending(self) -> Iterator[Callable[[Trace], None]]:
        """Add traces after the last whole one. Each reaches the file at once, so a kill loses none."""
        (self.folder / SUMMARY).unlink(missing_ok=True)
        with (self.folder / TRACES).open("a+b") as file:
            file.seek(0)
            file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))

            def append(trace: Trace) -> None:
                file.write(_line(trace))
                file.flush()

            yield append
            os.fsync(file.fileno())

    def write_traces(self, traces: Iterable[Trace]) -> None:
        write_whole(self.folder / TRACES, map(_line, traces))

    def sort_traces(self, positions: Mapping[str, int]) -> None:
        """Put the traces in the dataset's order, holding only their offsets in memory."""
        with (self.folder / TRACES).open("rb") as file:
            places, offset = [], 0
            for line in file:
                if line.strip():
                    key = msgspec.json.decode(line, type=_Key)
                    places.append((positions[key.id], key.repeat, offset, len(line)))
                offset += len(line)
            lines = (os.pread(file.fileno(), size, start) for *_, start, size in sorted(places))
            write_whole(self.folder / TRACES, lines)

    def finish(self, summary: Summary) -> None:
        write_whole(self.folder / SUMMARY, _pretty(summary))


def list_runs(root: Path) -> list[Run]:
    """The runs in an output folder or a folder of published runs, oldest first."""
    found = [*root.glob(f"*/{FINGERPRINT}"), *root.glob(f"runs/*/{FINGERPRINT}")]
    return [Run(path.parent) for path in sorted(found, key=lambda path: (path.stat().st_mtime_ns, path))]


def find_run(
    name: str | Path, output_dir: Path = OUTPUTS, published: Path = EXPERIMENTS, newest: bool = True
) -> Run:
    """A run by its folder, by a folder that holds no other, or by the start of its config hash.

    A published run counts as the oldest.
    """
    if name == "":  # What a script's "$run" becomes when the run fails. It starts every hash.
        raise InputError("The run's name is empty. Give a run's folder or the start of its config hash.")
    for folder in (Path(name), output_dir / "runs" / name):
        if (folder / FINGERPRINT).is_file():
            return Run(folder)
    if inside := list_runs(Path(name)):
        if len(inside) > 1:
            raise InputError(
                f"this folder holds {len(inside)} runs. Name one, such as {inside[-1].folder}.", Path(name)
            )
        return inside[0]
    places = list(dict.fromkeys([published, output_dir]))
    runs = [run for place in places for run in list_runs(place) if _hash_of(run).startswith(str(name))]
    hashes = sorted({_hash_of(run) for run in runs})
    if not hashes:
        looked = " or ".join(map(str, places))
        raise InputError(f"No run '{name}' in {looked}. Give a run's folder or the start of its config hash.")
    if len(hashes) > 1:
        raise InputError(f"'{name}' starts several hashes ({', '.join(hashes)}). Give more of it.")
    return ([run for run in runs if run.finished] or runs)[-1 if newest else 0]


def _hash_of(run: Run) -> str:
    """From the folder's name, `ARM.HASH.RUN` or `HASH`, so that one damaged run hides no other."""
    parts = run.folder.name.split(".")
    return parts[-2] if len(parts) > 2 else parts[0]


def _line(trace: Trace) -> bytes:
    return msgspec.json.encode(trace) + b"\n"


def _pretty(record: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(record), indent=2) + b"\n"


def _decode(text: bytes, kind: type[T], path: Path, line: int | None = None) -> T:
    try:
        if msgspec.json.decode(text, type=_Versioned).format > FORMAT:
            raise InputError("written by a newer SQLHarness. Upgrade to open it.", path, line)
        return msgspec.json.decode(text, type=kind)
    except msgspec.DecodeError as error:
        advice = "Delete that line and run again" if line else "Restore the file"
        raise InputError(f"damaged ({error}). {advice}.", path, line) from error
