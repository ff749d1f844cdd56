"""Names that tell runs, and groups of runs, apart."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence

from harness.store.run import Run

FIRST_CHOICES = ("dataset", "dataset.limit", "model", "metric", "repeats")
UNNAMED = (
    "tracking", "output_dir", "spending", "executor", "hydra", "dataset", "model.base_url", "model.prices",
)  # fmt: skip
"""Overrides that a group's name leaves out: they change no result, or the name of the data covers them."""


def distinct_names(label: str, params: Sequence[Mapping[str, str]], ids: Sequence[str]) -> list[str]:
    """Add to a label that several runs share the few parameters that differ, and else each run's id.

    >>> distinct_names("direct", [{"dataset.limit": "6"}, {"dataset.limit": "12"}], ["a", "b"])
    ['direct dataset.limit=6', 'direct dataset.limit=12']
    """
    names = [label] * len(params)
    keys = sorted({key for one in params for key in one} - {"config_hash"}, key=lambda key: (len(key), key))
    for key in [*FIRST_CHOICES, *keys]:
        values = [one.get(key) for one in params]
        for name in set(names):
            twins = [at for at, other in enumerate(names) if other == name]
            if len({values[at] for at in twins} - {None}) > 1 and name.count("=") < label.count("=") + 3:
                for at in twins:
                    names[at] += f" {key}={_without_folders(values[at] or 'none')}"
    return [f"{name} ({id})" if names.count(name) > 1 else name for name, id in zip(names, ids, strict=True)]


def data_name(runs: Iterable[Run]) -> str:
    """The datasets of some finished runs, each with its number of examples."""
    summaries = (run.summary for run in runs if run.finished)
    return ", ".join(dict.fromkeys(f"{one.dataset} ({one.n // one.repeats})" for one in summaries))


def sweep_name(runs: Sequence[Run], command: str) -> str:
    """A sweep's data, then the overrides that it varied, then its other overrides."""
    overrides = [word for word in _words(command) if "=" in word and not word.startswith("-")]
    named = [text for text in overrides if "," in text or not text.lstrip("+~").startswith(UNNAMED)]
    words = " ".join(_without_folders(text) for text in sorted(named, key=lambda text: "," not in text))
    return ": ".join(filter(None, [data_name(runs), words])) or "sweep"


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:  # Masking a password can take a closing quote with it.
        return command.split()


def _without_folders(text: str) -> str:
    return re.sub(r"[^=,\s]*/(?=[^/,\s])", "", text)
