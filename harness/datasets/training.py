"""Question and SQL pairs to learn from, each with its schema, and none from a dev database."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from harness.core.errors import InputError
from harness.core.example import Example, Question
from harness.core.files import read_text
from harness.core.schema import Schema
from harness.database.lexer import ANY_SQL
from harness.datasets.held_out import copies_of_dev, refuse_dev_questions
from harness.datasets.loaders.layout import Layout
from harness.datasets.loaders.loader import SUITE_DATABASE
from harness.datasets.loaders.questions import QuestionFile, read_questions
from harness.datasets.loaders.schemas import KnownDatabase, SchemaLookup

VALIDATION_DATABASES = frozenset(
    """
    apartment_rentals candidate_poll climbing cre_Theme_park driving_school farm film_rank flight_1
    gas_company inn_1 loan_1 medicine_enzyme_interaction movie_1 storm_record tracking_orders wine_1
    video_games university cookbook shipping
    """.split()  # noqa: SIM905
)
"""Spider's, then BIRD's. Nothing is trained on them; thresholds and choices are made on them."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Pair:
    example: Example
    """Its first gold query is the one to learn. If it comes from a query log, its question has no text."""
    schema: Schema
    database: Path | None
    """The file with its rows, if there is one."""
    location: str | Path = field(default="", repr=False)
    """What an authority can open: the database, or else an empty one with the same schema."""
    weight: float = 1.0
    """A teacher's pairs for one question share a weight of at most 1."""


def is_validation(database: str) -> bool:
    return database in VALIDATION_DATABASES


def training_pairs(paths: Iterable[Path], databases: str | None = None) -> list[Pair]:
    """Read the pairs of Spider or BIRD training files, suites, query logs (`.sql`) and teacher samples.

    Validation databases are included: split them off with `is_validation`. Ids are unique only in a file.
    """
    gold: list[Pair] = []
    taught: list[Pair] = []
    for path in paths:
        file = _read(Path(path))
        refuse_dev_questions(file.path, file.examples)
        known = _known_databases(file, databases)
        schemas = {name: database.schema for name, database in known.items()}
        left_out = copies_of_dev(file.path, file.format, schemas)
        pairs = [pair for pair in _pairs(file, known) if pair.example.question.database not in left_out]
        if not pairs:
            raise InputError("it has no gold query outside the dev databases. Give a training file.", path)
        (taught if file.weights else gold).extend(pairs)
    answered = {_asked(pair) for pair in gold}
    return gold + [pair for pair in taught if _asked(pair) not in answered]


def read_pairs(path: Path, databases: str | None = None) -> list[Pair]:
    """Read every pair of a file to measure on, even of a dev file. DDL stands in for an absent database."""
    file = _read(Path(path))
    return _pairs(file, _known_databases(file, databases))


def _read(path: Path) -> QuestionFile:
    if path.suffix.lower() != ".sql":
        return read_questions(path)
    examples = tuple(
        Example(Question("", id=str(position), database=SUITE_DATABASE), (sql,))
        for position, sql in enumerate(ANY_SQL.statements(read_text(path)))
    )
    return QuestionFile(path, "suite", examples)


def _known_databases(file: QuestionFile, databases: str | None) -> dict[str, KnownDatabase]:
    lookup = SchemaLookup(Layout(file, databases))
    names = sorted({example.question.database for example in file.examples})
    known = {name: database for name in names if (database := lookup.find(name))}
    if missing := ", ".join(name for name in names if name not in known):
        message = f"no database or DDL was found {lookup.layout.searched} for: {missing}."
        if not known:
            raise InputError(f"{message} Say where the databases are.", file.path)
        _log.warning("%s: %s Their questions are left out.", file.path, message)
    return known


def _pairs(file: QuestionFile, known: Mapping[str, KnownDatabase]) -> list[Pair]:
    pairs = []
    for example in file.examples:
        if example.queries and (database := known.get(example.question.database)):
            rows = database.location if database.has_rows and isinstance(database.location, Path) else None
            weight = file.weights.get(example.id, 1.0)
            pairs.append(Pair(example, database.schema, rows, database.location, weight))
    return pairs


def _asked(pair: Pair) -> tuple[str, str]:
    question = pair.example.question
    return question.database, " ".join(question.text.lower().split())
