"""Examples, with the databases that they ask about."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.core.example import Example, NoGold
from harness.core.hashing import digest
from harness.database.authority import DatabaseAuthority
from harness.database.settings import Limits, Policy
from harness.datasets.loaders.layout import DatabaseSource
from harness.datasets.loaders.loader import Loader, loaders

_LIMITS, _POLICY = Limits(), Policy()


@dataclass(frozen=True)
class Dataset:
    name: str
    metric: str
    """The name of the metric to use when none is asked for."""
    examples: tuple[Example, ...]
    """Those selected, in file order."""
    all_examples: tuple[Example, ...]
    """The whole file as written, for aligning predictions and for exports."""
    databases: Mapping[str, DatabaseSource]
    """Those that the selected examples use."""
    skipped: int = 0
    """Examples left out because their database is absent, or on an engine that we do not support."""
    repeated_ids: tuple[str, ...] = ()
    path: Path = Path()
    home: str = field(default="", repr=False)
    """The folder, file or URL where the databases were found."""
    format: str = "suite"
    """The name of the layout that it was read from."""
    policy: Policy = _POLICY
    """What solvers and answers may read. Gold is not held to it."""
    has_ids: bool = False
    """Whether the file gives each example's id, so that none is only a position."""

    @property
    def loader(self) -> type[Loader]:
        return loaders()[self.format]

    @property
    def benchmark(self) -> bool:
        """Whether this is a public benchmark, and not a user's own suite."""
        return self.loader.benchmark

    @property
    def has_gold(self) -> bool:
        return any(example.gold is not NoGold.UNKNOWN for example in self.examples)

    def authority(
        self, name: str, limits: Limits = _LIMITS, policy: Policy | None = None
    ) -> DatabaseAuthority:
        """Open one database, by default under the dataset's policy, with the functions that its gold uses."""
        source, policy = self.databases[name], policy or self.policy
        if self.benchmark:
            policy = replace(policy, quoted_strings=True)
        gold = [sql for one in self.examples if one.question.database == name for sql in one.queries]
        return DatabaseAuthority(source.location, limits, policy, source.descriptions, trusted_sql=gold)

    def questions_hash(self) -> str:
        """Hash the selected examples as the file has them, so that runs with and without evidence pair up."""
        return digest([_content(example) for example in self._as_written()])

    def database_hashes(self) -> Mapping[str, str]:
        """Hash each database with its descriptions and variants, alike on any machine."""
        return {name: _source_hash(source) for name, source in sorted(self.databases.items())}

    def _as_written(self) -> list[Example]:
        selected = {example.id for example in self.examples}
        return [example for example in self.all_examples if example.id in selected]


def case_digest(example: Example) -> str:
    """Hash an example's id, question, gold and options, as a trace stores them for the gate."""
    return digest([example.question, repr(example.gold), dict(example.options)])[:16]


def _content(example: Example) -> list[object]:
    """List what is hashed. Published hashes depend on it, so newer parts enter only where they are used."""
    question, difficulty = example.question, None if example.difficulty_derived else example.difficulty
    content: list[object] = [question.id, question.database, question.text, question.evidence]
    content += [example.queries, difficulty, example.tags, example.trap]
    if not example.queries and example.gold is not NoGold.UNANSWERABLE:
        content.append({"gold": example.gold})
    if example.options:
        content.append({"options": example.options})
    return content


def _source_hash(source: DatabaseSource) -> str:
    locations = source.variants or (source.location,)
    contents = [source.seed_hash or _identity(location) for location in locations]
    return digest([contents, source.descriptions])


def _identity(location: str | Path) -> str:
    with DatabaseAuthority(location) as authority:
        return authority.identity()
