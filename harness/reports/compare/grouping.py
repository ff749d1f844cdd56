"""Groups runs by config keys, and finds each group's baseline."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.core.errors import InputError, did_you_mean
from harness.reports.cases import RunName, label_parts
from harness.reports.compare.rows import Row
from harness.reports.tables import some
from harness.store.fingerprint import flatten
from harness.store.run import Run

NONE = "none"
_AVERAGED = ("settings", "files", "prompts", "data")
_HEADINGS = ("arm", "dataset", "metric", "model")


def grouped(runs: Sequence[Run], by: Sequence[str]) -> list[Row]:
    """A row for each combination of values, in the order of first appearance."""
    groups: dict[tuple[str, ...], list[Run]] = {}
    for run, *values in zip(runs, *(_values(runs, key) for key in by), strict=True):
        groups.setdefault(tuple(values), []).append(run)
    return [
        Row(", ".join(values), _trials(members), dict(zip(by, values, strict=True)))
        for values, members in groups.items()
    ]


def _trials(runs: Sequence[Run]) -> list[Run]:
    """Of two runs of one config that drew on the same cache, keep the later. A system has no cache."""

    def trial(run: Run) -> object:
        own = run.fingerprint.run_id if run.config.get("system") else run.fingerprint.fresh
        return run.summary.config_hash, own

    return list({trial(run): run for run in sorted(runs, key=lambda run: run.summary.started)}.values())


def _values(runs: Sequence[Run], key: str) -> list[str]:
    """Each run's value of a key. A config group goes by the choice in its label, or else by its class."""
    if key in _HEADINGS:
        return [getattr(run.summary, key) or NONE for run in runs]
    configs = [run.fingerprint.settings | dict(flatten(run.config)) for run in runs]
    if not any(_lookup(config, key) or _lookup(config, f"{key}._target_") for config in configs):
        advice = did_you_mean(key, {*_HEADINGS, *(name for config in configs for name in config)})
        raise InputError(f"No run has the config key {key!r}.{advice or ' See the config.yaml of a run.'}")
    classes = [_lookup(config, f"{key}._target_").rpartition(".")[2] for config in configs]
    chosen = [dict(part.split("=", 1) for part in label_parts(run)[1:]).get(key) for run in runs]
    if any(classes) and all(choice or not name for choice, name in zip(chosen, classes, strict=True)):
        return [choice or NONE for choice in chosen]
    values = [name or _lookup(config, key) or NONE for name, config in zip(classes, configs, strict=True)]
    if key.endswith(("path", "prompt", "hints")) and len({Path(v).name for v in values}) == len(set(values)):
        return [Path(value).name for value in values]
    return values


def _lookup(config: dict[str, object], key: str) -> str:
    """A published config has `model.name` only inside the stages that use it."""
    names = [key] if key in config else [name for name in config if name.endswith(f".{key}")]
    texts = (NONE if config[name] is None else str(config[name]) for name in names)
    return ", ".join(dict.fromkeys(text.lower() if text in ("True", "False") else text for text in texts))


def mixed_settings(rows: Sequence[Row]) -> Iterator[str]:
    """Say what the rows average over, since a forgotten key would hide in their spread."""
    names: dict[str, None] = {}
    for row in rows:
        first, *others = (run.fingerprint for run in row.runs)
        for other in others:
            parts = (part.partition(".") for part in first.differences(other))
            names |= dict.fromkeys(key for kind, _, key in parts if kind in _AVERAGED)
    if names:
        yield f"A row averages runs that differ in: {some(list(names), 6)}."


def baselines(rows: Sequence[Row], choice: RunName | None) -> dict[str, Row]:
    """Each row's baseline, by label: the chosen row on the same data that shares most of its keys."""
    chosen = [row for row in rows if is_chosen(row, choice)]
    found = {}
    for row in rows:
        fitting = [one for one in chosen if one.data == row.data and one.cases.keys() == row.cases.keys()]
        if fitting and row.cases:
            likeness = [len(one.keys.items() & row.keys.items()) + (one is row) for one in fitting]
            baseline = fitting[0] if choice is None else fitting[likeness.index(max(likeness))]
            if baseline is not row:
                found[row.label] = baseline
    return found


def is_chosen(row: Row, choice: RunName | None) -> bool:
    """Whether a row is named by a run, by its label, or by values with or without their keys."""
    if isinstance(choice, Run):
        return any(run.folder.samefile(choice.folder) for run in row.runs)
    first = row.runs[0]
    keys = row.keys or {key: getattr(first.summary, key) for key in _HEADINGS}
    names = {*keys.values(), *(f"{key}={value}" for key, value in keys.items())}
    names |= set(() if row.keys else label_parts(first))
    return choice in (None, row.label) or set(str(choice).split(",")) <= names
