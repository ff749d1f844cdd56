"""The component behind `dataset=...`: which examples a run gets."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.core.errors import InputError
from harness.core.example import Example
from harness.core.hashing import digest
from harness.database.engines.registry import engine_called, seed_engines
from harness.database.location import locate
from harness.database.settings import Policy
from harness.datasets.dataset import Dataset
from harness.datasets.loaders.defog import DEFOG_FILES
from harness.datasets.loaders.fields import Fields
from harness.datasets.loaders.layout import Layout
from harness.datasets.loaders.loader import loaders
from harness.datasets.loaders.questions import QuestionFile, read_questions

_NO_POLICY = Policy()


@dataclass(frozen=True)
class DatasetSource:
    """The options of a dataset. Paths stay out of the config hash, since `Dataset` hashes their content."""

    path: Path = field(compare=False)
    databases: str | None = field(default=None, compare=False, repr=False)
    """A folder of databases, or one file, seed or URL, in which `{database}` stands for each name."""
    engine: str = "sqlite"
    """What a seed is built in."""
    skip_missing: bool = field(default=False, compare=False)
    limit: int | None = None
    evidence: bool = True
    seed: int = 0
    metric: str | None = None
    """The default metric, in place of the one that the loader suggests."""
    name: str = field(default="", compare=False)
    format: str | None = None
    """The layout: a module of `loaders/formats`. By default the metric's, or else found from the fields."""
    fields: Fields = field(default_factory=Fields)

    def __post_init__(self) -> None:
        if self.engine not in seed_engines():
            raise InputError(f"dataset.engine is {self.engine!r}. Give one of {', '.join(seed_engines())}.")
        if self.limit is not None and self.limit < 1:
            raise InputError(f"dataset.limit is {self.limit}. Give 1 or more, or null for every example.")

    def read(self, need_gold: bool = True) -> QuestionFile:
        """Read the whole question file, without looking for its databases."""
        format = self.format or (self.metric if self.metric in loaders() else None)
        return read_questions(Path(self.path), format, need_gold, self.fields)

    def load(self, need_gold: bool = True, policy: Policy = _NO_POLICY) -> Dataset:
        file = self.read(need_gold)
        layout = Layout(file, str(self.databases) if self.databases else None, self.engine)
        supported = [example for example in file.examples if example.id not in file.unsupported]
        if not supported:
            raise InputError(
                "every question is on a cloud warehouse. Give a file with local ones.", file.path
            )
        present = self._with_database(supported, layout)
        examples = sample(present, self.limit, self.seed)
        if not self.evidence:
            examples = [replace(e, question=replace(e.question, evidence="")) for e in examples]
        names = dict.fromkeys(example.question.database for example in examples)
        dataset = Dataset(
            name=self.name or file.format,
            metric=self.metric or file.loader.metric,
            examples=tuple(examples),
            all_examples=file.examples,
            databases={name: source for name in names if (source := layout.source(name))},
            skipped=len(file.examples) - len(present),
            repeated_ids=file.repeated_ids,
            path=file.path,
            home=layout.home(examples[0].question.database),
            format=file.format,
            policy=policy,
            has_ids=file.has_ids,
        )
        _check_engine(dataset)
        return dataset

    def _with_database(self, examples: Sequence[Example], layout: Layout) -> list[Example]:
        names = {example.question.database for example in examples}
        missing = {name for name in names if layout.locate(name) is None}
        present = [example for example in examples if example.question.database not in missing]
        if missing and not (self.skip_missing and present):
            listed = ", ".join(sorted(missing)[:20]) + (", ..." if len(missing) > 20 else "")
            advice = "Say where with dataset.databases (--databases in `score`)"
            if present:
                advice += ", or leave them out with dataset.skip_missing=true (--skip-missing)"
            raise InputError(
                f"{len(examples) - len(present)} of {len(examples)} examples need a database that was not "
                f"found {layout.searched}: {listed}. {advice}."
            )
        return present


def _check_engine(dataset: Dataset) -> None:
    """Refuse to run a benchmark's file for one engine, such as `mini_dev_mysql.json`, on another engine."""
    if not (dataset.benchmark or dataset.path.stem.startswith(DEFOG_FILES)):
        return
    words = re.findall("[a-z]+", re.sub("(?<![a-z])pg(?![a-z])", "postgres", dataset.path.stem.lower()))
    if len(named := {engine.title for word in words if (engine := engine_called(word))}) != 1:
        return
    (wanted,) = named
    for source in dataset.databases.values():
        if (found := locate(source.location).engine.title) != wanted:
            raise InputError(
                f"its gold is written for {wanted}, but the databases are in {found}. Give {wanted} "
                f"databases with dataset.databases (--databases), or use the question file for {found}.",
                dataset.path,
            )


def sample(examples: Sequence[Example], limit: int | None, seed: int) -> list[Example]:
    """Draw a sample that keeps the file's order, covers the traps evenly and is part of any larger sample.

    It ranks by a hash, since `random` promises no equal draws across Python versions.
    """
    if limit is None or limit >= len(examples):
        return list(examples)
    drawn: Counter[str | None] = Counter()
    turns = {}
    for example in sorted(examples, key=lambda example: digest([seed, example.id])):
        drawn[example.trap] += 1
        turns[example.id] = drawn[example.trap]
    chosen = set(sorted(turns, key=turns.__getitem__)[:limit])
    return [example for example in examples if example.id in chosen]
