"""Reads a question file, as JSON, JSON Lines or CSV, with the loader of its layout."""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.core.errors import InputError
from harness.core.example import Example, NoGold
from harness.core.files import read_text
from harness.datasets.files import tabular
from harness.datasets.files.ids import unique_ids
from harness.datasets.files.jsonfile import is_json, json_entries
from harness.datasets.files.record import Record, field_name
from harness.datasets.loaders.fields import (
    GOLD_FIELDS,
    PLAIN_SQL_FIELDS,
    QUESTION_FIELDS,
    Fields,
    possible_gold_field,
)
from harness.datasets.loaders.formats.suite import SUITE_FILES
from harness.datasets.loaders.loader import Loader, loaders

WEIGHT_FIELD = "teacher_weight"
_USUAL_FIELDS = Fields()

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class QuestionFile:
    path: Path
    format: str
    examples: tuple[Example, ...]
    repeated_ids: tuple[str, ...] = ()
    weights: Mapping[str, float] = field(default_factory=dict)
    """For a teacher's samples, by id: the share of the samples that gave this query."""
    unsupported: frozenset[str] = frozenset()
    """The ids of questions on an engine that we do not support."""
    has_ids: bool = False
    """Whether every entry gives its id, so that none is only a position."""

    @property
    def loader(self) -> type[Loader]:
        return loaders()[self.format]


def read_questions(
    path: Path, format: str | None = None, need_gold: bool = True, fields: Fields = _USUAL_FIELDS
) -> QuestionFile:
    """Read a file, or the question file of a folder. With no format given, the first entry's fields decide.

    Where every entry leaves its gold blank, the gold is unknown. Where only some do, that is an error,
    unless `need_gold` is false.
    """
    if format is not None and format not in loaders():
        raise InputError(
            f"There is no format {format!r}. Set dataset.format to one of {', '.join(loaders())}."
        )
    path = _question_file(path.expanduser())
    records = _read_records(path, fields)
    fields.check(records)
    format = format or next((name for name, one in loaders().items() if one.recognises(records[0])), "suite")
    loader = loaders()[format](path)
    fields = Fields(**{role: name or loader.default_fields.get(role) for role, name in vars(fields).items()})
    entries = _with_fields(records, fields)
    given = [record.text(found.id) for record, found in entries]
    taken = set(given)
    written = [id or (f"row-{at}" if str(at) in taken else str(at)) for at, id in enumerate(given)]
    withheld = all(loader.withholds_gold(*entry) for entry in entries) and not (
        need_gold and possible_gold_field(records[0], entries[0][1].question)
    )
    examples = [
        loader.example(record, found, id, need_gold and not withheld)
        for (record, found), id in zip(entries, unique_ids(written), strict=True)
    ]
    if withheld:
        examples = [replace(example, gold=NoGold.UNKNOWN) for example in examples]
    if withheld and need_gold:
        _log.warning("%s: no entry has gold, so answers to these questions cannot be scored.", path)
    loader.check(records)
    return QuestionFile(
        path,
        format,
        tuple(examples),
        repeated_ids=tuple(id for id, count in Counter(written).items() if count > 1),
        weights={
            e.id: _weight(r) for e, r in zip(examples, records, strict=True) if WEIGHT_FIELD in r.fields
        },
        has_ids=all(given),
        unsupported=frozenset(example.id for example in examples if not loader.can_run(example.id)),
    )


def _question_file(path: Path) -> Path:
    if not path.is_dir():
        return path
    names = sorted(name for loader in loaders().values() for name in loader.question_files)
    for name in (*SUITE_FILES, *names):
        if (path / name).is_file():
            return path / name
    raise InputError(f"the folder has none of {', '.join(names)}. Name the question file itself.", path)


def _read_records(path: Path, fields: Fields) -> list[Record]:
    chosen = (field_name(name) for name in vars(fields).values() if name)
    names = (*QUESTION_FIELDS, *PLAIN_SQL_FIELDS, *GOLD_FIELDS, *chosen)
    is_csv = path.suffix.lower() in tabular.SUFFIXES
    records = tabular.read_csv(path, [names]) if is_csv else _json_records(path, names)
    if not records:
        raise InputError("the file holds no questions. Add one.", path)
    return records


def _json_records(path: Path, names: tuple[str, ...]) -> list[Record]:
    """A lone object that has lists or objects, and no text under these names, is a wrapper of entries."""
    if path.suffix.lower() == ".parquet" or not is_json(text := read_text(path), path):
        raise InputError(
            "this is not JSON, JSON Lines, or CSV named .csv or .tsv. Convert or rename it.", path
        )
    records = [entry.record() for entry in json_entries(text, path)]
    if len(records) == 1 and not records[0].label:
        lone = records[0].fields
        nested = any(isinstance(value, dict | list) for value in lone.values())
        if nested and not any(isinstance(lone.get(name), str) for name in names):
            raise records[0].error("the file is one JSON object. Give an array of entries, or JSON Lines.")
    return records


def _with_fields(records: list[Record], fields: Fields) -> list[tuple[Record, Fields]]:
    """Pair each record with its fields, which are resolved once for each set of keys."""
    first_uses = {tuple(record.fields): record for record in reversed(records)}
    resolved = {keys: fields.resolve(record) for keys, record in reversed(first_uses.items())}
    return [(record, resolved[tuple(record.fields)]) for record in records]


def _weight(record: Record) -> float:
    weight = record.fields[WEIGHT_FIELD]
    if not isinstance(weight, int | float) or not 0 < weight <= 1:
        raise record.error(f"{WEIGHT_FIELD!r} must be a number above 0 and at most 1. Correct it.")
    return weight
