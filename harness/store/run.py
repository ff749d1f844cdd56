"""A run's folder: its files, and how to find one."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from harness.core.errors import InputError, did_you_mean
from harness.core.files import write_whole
from harness.core.trace import Trace
from harness.store.fingerprint import Fingerprint
from harness.store.formats import decode
from harness.store.summary import Summary
from harness.store.texts import Texts

CONFIG, FINGERPRINT, TRACES, SUMMARY = "config.yaml", "fingerprint.json", "traces.jsonl", "summary.json"
TEXTS, SCHEMAS = "texts.jsonl", "schemas.json"
OUTPUTS, EXPERIMENTS = Path("outputs"), Path("experiments")

Schemas = dict[str, dict[str, dict[str, tuple[str, str]]]]
"""By database, table and column: a type and a digest of the description. Column "" is the table itself."""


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
        return decode((self.folder / FINGERPRINT).read_bytes(), Fingerprint, self.folder / FINGERPRINT)

    @cached_property
    def summary(self) -> Summary:
        self.require_finished()
        return decode((self.folder / SUMMARY).read_bytes(), Summary, self.folder / SUMMARY)

    def require_finished(self) -> None:
        if not self.finished:
            raise InputError(
                "this run is not finished. Give its `run` command again to resume it.", self.folder
            )

    @property
    def finished(self) -> bool:
        return (self.folder / SUMMARY).is_file()

    def prompt(self, key: str) -> Path:
        """Give the path of the run's own copy of the prompt under a config key."""
        return self.folder / "prompts" / Path(f"{key}.txt").name

    @cached_property
    def schemas(self) -> Schemas:
        """The databases' tables when the run started. Runs of format 1 have none."""
        path = self.folder / SCHEMAS
        try:
            return msgspec.json.decode(path.read_bytes(), type=Schemas) if path.exists() else {}
        except msgspec.DecodeError as error:
            raise InputError(f"damaged ({error}). Restore the file.", path) from error

    def traces(self, prompts: bool = True) -> Iterator[Trace]:
        """Yield every trace, and raise if a finished run lacks one.

        With `prompts=False`, which is quicker, the prompts' long paragraphs stay references.
        """
        expected = self.summary.n if self.finished else None
        texts = Texts(self.folder / TEXTS) if prompts and (self.folder / TEXTS).exists() else None
        count = 0
        for trace in self.stored_traces():
            count += 1
            yield texts.restore(trace) if texts else trace
        if expected not in (None, count):
            raise InputError(
                f"damaged (it has {count} of the run's {expected} traces). Restore it, or run the arm again.",
                self.folder / TRACES,
            )

    def stored_traces(self) -> Iterator[Trace]:
        """Yield the traces that are there, as they are stored. A torn last line is not one."""
        path, lines = self.folder / TRACES, dict[tuple[str, int], int]()
        if not path.exists():
            return
        with path.open("rb", buffering=2**18) as file:  # A line can be longer than the usual buffer.
            for number, line in enumerate(file, 1):
                if line.endswith(b"\n") and not line.isspace():
                    trace = decode(line, Trace, path, number)
                    if (first := lines.setdefault((trace.id, trace.repeat), number)) != number:
                        problem = f"damaged (example {trace.id!r} is on line {first} too)"
                        raise InputError(f"{problem}. Delete one of the two lines.", path, number)
                    yield trace

    def start(self, config: dict[str, Any], fingerprint: Fingerprint, schemas: Schemas | None = None) -> None:
        import yaml

        if schemas:
            write_whole(self.folder / SCHEMAS, msgspec.json.encode(schemas))
        write_whole(self.folder / CONFIG, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
        write_whole(self.folder / FINGERPRINT, _pretty(fingerprint))

    @contextmanager
    def appending(self) -> Iterator[Callable[[Trace], None]]:
        """Add traces after the last whole one. Each reaches the file at once, so a kill loses none."""
        (self.folder / SUMMARY).unlink(missing_ok=True)
        for name in (TEXTS, TRACES):
            _drop_torn_line(self.folder / name)
        texts = Texts(self.folder / TEXTS)
        with (self.folder / TRACES).open("ab") as file:

            def append(trace: Trace) -> None:
                file.write(_line(texts.shorten(trace)))
                file.flush()

            yield append
            os.fsync(file.fileno())

    def forget_traces(self) -> None:
        """Make an unfinished run start from its first example."""
        (self.folder / TRACES).unlink(missing_ok=True)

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
    """List the runs in an output folder or a folder of published runs, oldest first."""
    found = [*root.glob(f"*/{FINGERPRINT}"), *root.glob(f"runs/*/{FINGERPRINT}")]
    return [Run(path.parent) for path in sorted(found, key=lambda path: (path.stat().st_mtime_ns, path))]


def find_run(
    name: str | Path, output_dir: Path = OUTPUTS, published: Path = EXPERIMENTS, newest: bool = True
) -> Run:
    """Find a run by its folder, a folder that holds no other, the start of its hash, its name or its arm.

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
    known = [run for place in places for run in list_runs(place)]
    runs = [run for run in known if _hash_of(run).startswith(str(name))]
    if len(hashes := sorted({_hash_of(run) for run in runs})) > 1:
        raise InputError(f"'{name}' starts several hashes ({', '.join(hashes)}). Give more of it.")
    runs = runs or _called(str(name), known, " or ".join(map(str, places)))
    return ([run for run in runs if run.finished] or runs)[-1 if newest else 0]


class UnknownRun(InputError):
    """No run has this folder, hash, name or arm."""


def _called(name: str, runs: list[Run], looked_in: str) -> list[Run]:
    """Find the published run of a name, else the local runs of a label or arm, else a published arm."""
    summaries = finished_summaries(runs)
    local = [run for run in summaries if "." in run.folder.name]
    for choices, key in ((summaries, "name"), (local, "label"), (local, "arm"), (summaries, "arm")):
        found = [run for run in choices if getattr(summaries[run], key) == name]
        if len(found) > 1 and choices is summaries:
            several = ", ".join(summaries[run].name or _hash_of(run) for run in found)
            raise InputError(f"'{name}' fits several published runs ({several}). Give one of those.")
        if found:
            return found
    if unfinished := [run for run in runs if not run.finished and run.folder.name.startswith(f"{name}.")]:
        return unfinished
    names = {text for summary in summaries.values() for text in (summary.name, summary.arm) if text}
    raise UnknownRun(
        f"No run '{name}' in {looked_in}.{did_you_mean(name, names)} Give a run's folder, name or arm, "
        "or the start of its config hash; `sqlharness list` shows them."
    )


def finished_summaries(runs: Iterable[Run]) -> dict[Run, Summary]:
    """Read the summary of each run that has a sound one, so that one damaged run hides no other."""
    summaries = {}
    for run in runs:
        with suppress(InputError):
            summaries[run] = run.summary
    return summaries


def _hash_of(run: Run) -> str:
    """Read the hash from the folder's name, `ARM.HASH.RUN` or `HASH`, so a damaged run hides no other."""
    parts = run.folder.name.split(".")
    return parts[-2] if len(parts) > 2 else parts[0]


def _line(trace: Trace) -> bytes:
    return msgspec.json.encode(trace) + b"\n"


def _pretty(record: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(record), indent=2) + b"\n"


def _drop_torn_line(path: Path) -> None:
    if path.exists():
        with path.open("r+b") as file:
            file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
