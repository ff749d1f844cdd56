"""Opens a stored run's dataset and scorer again, to judge answers on today's data or under other gold."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.config.build import TARGET, build
from harness.core.errors import InputError
from harness.database.settings import Policy
from harness.datasets.dataset import Dataset
from harness.datasets.loaders.layout import without_masks
from harness.datasets.source import DatasetSource
from harness.scoring.execution import ExecutionScorer
from harness.scoring.scorer import Scorer
from harness.store.run import Run


def dataset_source(run: Run) -> DatasetSource:
    return build(_options(run, "dataset"), DatasetSource, "dataset")


def open_dataset(run: Run, databases: str | None = None, gold: Path | None = None) -> Dataset:
    """The run's dataset as it is today, or every question of `gold` on the run's databases."""
    options = _options(run, "dataset")
    options["databases"] = databases or without_masks(options.get("databases") or "") or None
    policy = build(_options(run, "policy"), Policy, "policy")
    if gold:
        with suppress(InputError):  # A published run does not say where its data is.
            options["databases"] = build(options, DatasetSource, "dataset").load().home
        options |= {"path": str(gold), "limit": None, "skip_missing": True}
    return build(options, DatasetSource, "dataset").load(policy=policy)


def open_scorer(run: Run, dataset: Dataset) -> ExecutionScorer:
    """The scorer that gave the run its verdicts."""
    options = _options(run, "scorer")
    if isinstance(options.get("metric"), Mapping):
        raise InputError("this run was scored by a metric of your own, which only `run` loads.", run.folder)
    scorer = build(options, Scorer, "scorer")
    return replace(scorer, metric=run.summary.metric, ruinous_ratio=None, keep_rows=False).open(dataset)


def _options(run: Run, key: str) -> dict[str, Any]:
    """Without any `_target_`, so that a config from someone else imports nothing."""

    def plain(node: Any) -> Any:
        if isinstance(node, Mapping):
            return {name: plain(value) for name, value in node.items() if name != TARGET}
        return list(map(plain, node)) if isinstance(node, list) else node

    return plain(run.config.get(key) or {})
