"""Reads the entries of a predictions file, in whichever format it has."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from harness.core.files import read_text
from harness.datasets.dataset import Dataset
from harness.datasets.files import tabular
from harness.datasets.files.jsonfile import is_json, json_entries
from harness.datasets.files.record import NULL_WORDS, Record
from harness.datasets.files.text import check_entries
from harness.datasets.loaders import fields
from harness.datasets.predictions.records import REPLY_FIELDS, SQL_FIELDS, scored_field

BIRD_SEPARATOR = "\t----- bird -----\t"
NO_ANSWER = "NO_ANSWER"
"""Exported where there is no query. It is invalid SQL, since an empty query would match an empty gold."""
_ID_FIELDS = (*fields.ID_FIELDS, "instance_id")
_FORMS = 'Give one query or null for each question, or JSON Lines of {"id": ..., "sql": ...}.'

_log = logging.getLogger(__name__)


class Entry(NamedTuple):
    key: str
    samples: tuple[str | None, ...]
    database: str
    record: Record


def is_sql_folder(path: Path) -> bool:
    """Whether the path is a folder of `ID.sql` files, as Spider 2.0 takes them."""
    return path.is_dir() and any(path.glob("*.sql"))


def read_entries(path: Path, dataset: Dataset) -> tuple[list[Entry], bool]:
    """The entries, and whether they go by position."""
    if path.is_dir():
        return [_from_sql_file(file) for file in sorted(path.glob("[!.]*.sql"))], False
    if path.suffix.lower() in tabular.SUFFIXES:
        return _from_records(tabular.read_csv(path, [(*_ID_FIELDS, "question"), SQL_FIELDS]))
    text = read_text(path)
    if not is_json(text, path):
        return _from_lines(text, path, dataset), True
    entries = list(json_entries(text, path))
    if not any(isinstance(entry.value, dict) for entry in entries):
        return [_from_value(str(n), entry.value, path, entry.line) for n, entry in enumerate(entries)], True
    first = entries[0]
    if (
        len(entries) == 1
        and isinstance(first.value, dict)
        and not first.record().find(*_ID_FIELDS, "question")
    ):
        return _from_object(first.value, path, len(dataset.all_examples))
    return _from_records([entry.record() for entry in entries])


def _query(text: str | None) -> str | None:
    """The same texts decline to answer in every format."""
    declines = not text or text == NO_ANSWER or text.startswith("CANNOT_ANSWER") or text.lower() in NULL_WORDS
    return None if declines else text


def _extracted(reply: str) -> str | None:
    from harness.models.extract import extract_sql  # Its patterns take 10 ms to compile.

    return extract_sql(reply).sql


def _from_sql_file(path: Path) -> Entry:
    """The file may hold a fenced block, which Spider 2.0's evaluator also accepts."""
    record = Record({"sql": read_text(path)}, path, None)
    text = record.text("sql")
    return Entry(path.stem, (_query(_extracted(text) if "```sql" in text else text),), "", record)


def _from_records(records: list[Record]) -> tuple[list[Entry], bool]:
    """Records with no id go by position if each has its question, by which the order can be checked."""
    field = scored_field(records)
    by_position = all(record.find("question") and not record.find(*_ID_FIELDS) for record in records)
    keys = (str(at) if by_position else record.text(*_ID_FIELDS) for at, record in enumerate(records))
    return [_from_record(key, record, field) for key, record in zip(keys, records, strict=True)], by_position


def _from_record(id: str, record: Record, field: str) -> Entry:
    if not id or field not in record.fields:
        raise record.error(
            f"a prediction needs both 'id' and {field!r}. Write null as the SQL for no answer."
        )
    texts = record.texts(field) or [""]
    samples = tuple(_query(_extracted(text) if field in REPLY_FIELDS else text) for text in texts)
    return Entry(id, samples, record.text(*fields.DATABASE_FIELDS), record)


def _from_value(key: str, value: object, path: Path, line: int | None) -> Entry:
    # Published files have the number 0 where a model call failed.
    sql, _, database = (value if isinstance(value, str) else "").partition(BIRD_SEPARATOR)
    name = f"prediction {key:.80}"
    record = Record({name: sql}, path, line)
    if isinstance(value, dict | list):
        raise record.error(f"prediction {key!r:.80} is not text. {_FORMS}")
    return Entry(key, (_query(record.text(name)),), database.strip(), record)


def _from_object(values: Mapping[str, object], path: Path, questions: int) -> tuple[list[Entry], bool]:
    """Keys that count from 0 to the last question are positions, even in Mini-Dev; any others are ids."""
    check_entries(len(values), path)
    entries = {key.strip(): _from_value(key.strip(), value, path, None) for key, value in values.items()}
    bare = [entry.key for entry in entries.values() if entry.samples[0] and not entry.database]
    if bare and any(entry.database for entry in entries.values()):
        listed = ", ".join(bare[:10]) + (", ..." if len(bare) > 10 else "")
        _log.warning("%s: no database is named in entry %s, so the question's own is used.", path, listed)
    positions = [str(position) for position in range(questions)]
    if entries.keys() == set(positions):
        return [entries[position] for position in positions], True
    # Beside a whole set of positions, the stray key is the one to report.
    whole = set(positions) if entries.keys() > set(positions) else set()
    return sorted(entries.values(), key=lambda entry: entry.key in whole), False


def _from_lines(text: str, path: Path, dataset: Dataset) -> list[Entry]:
    """Empty lines are skipped, as Spider's evaluator does, unless they are needed to fill the count."""
    check_entries(text.count("\n"), path)
    lines = list(enumerate(text.removesuffix("\n").split("\n"), start=1))
    if len(lines) != len(dataset.all_examples) or not text.strip():
        lines = [(number, line) for number, line in lines if line.strip()]
    known = {example.question.database for example in dataset.all_examples}
    spellings = {name.lower(): name for name in known} | {name: name for name in known}
    cut_at_tab = dataset.loader.tab_ends_prediction
    return [
        _from_value(str(position), _with_separator(line, spellings, cut_at_tab), path, number)
        for position, (number, line) in enumerate(lines)
    ]


def _with_separator(line: str, databases: Mapping[str, str], cut_at_tab: bool) -> str:
    """A tab may precede the database's name. Spider's evaluator drops all after the first, whatever it is."""
    sql, tab, last = line.rstrip().replace(BIRD_SEPARATOR, "\t").rpartition("\t")
    named = databases.get(last.strip()) or databases.get(last.strip().lower())
    sql, database = (sql, named) if tab and named else (line, "")
    return (sql.strip().partition("\t")[0] if cut_at_tab else sql) + BIRD_SEPARATOR + database
