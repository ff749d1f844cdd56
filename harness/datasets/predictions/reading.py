"""Matches a file's predictions to a dataset's questions, and refuses a file that does not line up."""

import logging
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from pathlib import Path

from harness.core.errors import InputError, did_you_mean
from harness.datasets.dataset import Dataset
from harness.datasets.files.ids import restored_ids, unique_ids
from harness.datasets.predictions.formats import Entry, read_entries
from harness.datasets.predictions.records import other_queries

Predictions = Mapping[str, str | None]
"""The SQL for each example id, or None where the entry declines to answer."""
Samples = Mapping[str, tuple[str | None, ...]]
"""The same with one or more samples for each id."""

_BIRD_DEV_QUESTIONS = 1534
_STARTS_AS_SQL = re.compile(r"[\s(]*(?:select|with|from|values|--|/\*)", re.IGNORECASE)

_log = logging.getLogger(__name__)


def read_predictions(path: Path, dataset: Dataset) -> Predictions:
    """Read one prediction for each id. Of several samples, that is the first."""
    samples = read_samples(path, dataset)
    if any(len(queries) > 1 for queries in samples.values()):
        _log.warning("%s: some entries hold several samples. Only the first of each is used.", path)
    return {id: queries[0] for id, queries in samples.items()}


def read_samples(path: Path, dataset: Dataset) -> Samples:
    """Read BIRD's JSON, records by id (JSON Lines, a JSON array or CSV), one query a line, or `ID.sql` files.

    A file by position must cover the whole question file. One by id may cover a part of it, or all of
    it and more.
    """
    entries, by_position = read_entries(path, dataset)
    if not entries:
        raise InputError("the file holds no predictions. Check the path.", path)
    databases = {example.id: example.question.database for example in dataset.all_examples}
    by_id = _from_larger_set(entries, by_position, dataset, path)
    # In a part of a larger set, any other database shows that the keys are not these questions' ids.
    known = {entry.database for entry in by_id.values() if entry.database} | set(databases.values())
    by_id = by_id or _aligned(entries, by_position, databases, path)
    for id, entry in by_id.items():
        if entry.database in known and entry.database != databases[id]:
            raise entry.record.error(
                f"prediction {entry.key} is for the database {entry.database}, but its question is about "
                f"{databases[id]}. Check that the file answers these questions, in their order."
            )
    _check_questions(by_id, by_position, dataset)
    _check_not_gold(by_id, dataset, path)
    _warn_if_not_sql(entries, path)
    return {id: entry.samples for id, entry in by_id.items()}


def _from_larger_set(
    entries: list[Entry], by_position: bool, dataset: Dataset, path: Path
) -> dict[str, Entry]:
    """Pick entries by id, if the questions are a subset of those that the file answers. Else give none."""
    examples = dataset.all_examples
    # With any other count, a file by position more likely has a query that spills over its line.
    positions_are_ids = dataset.format == "bird" and len(entries) == _BIRD_DEV_QUESTIONS
    if not dataset.has_ids or len(entries) <= len(examples) or (by_position and not positions_are_ids):
        return {}
    # Mini-Dev asks two of dev's questions twice.
    keys = {example.id: example.id.partition("#")[0] for example in examples}
    written = restored_ids((entry.key for entry in entries), set(keys.values()))
    by_key = dict(zip(unique_ids(written), entries, strict=True))
    if set(written) <= set(keys.values()) or not all(key in by_key for key in keys.values()):
        return {}
    _log.warning(
        "%s: %d predictions are for other questions, and are ignored.",
        path,
        sum(key not in keys for key in by_key),
    )
    return {id: by_key.get(id, by_key[key]) for id, key in keys.items()}


def _aligned(entries: list[Entry], by_position: bool, known: Collection[str], path: Path) -> dict[str, Entry]:
    if by_position and len(entries) != len(known):
        raise InputError(
            f"the file has {len(entries)} predictions for {len(known)} questions. Give one for each "
            'question, in order, or JSON Lines of {"id": ..., "sql": ...} for some of them.',
            path,
        )
    ids = list(known) if by_position else unique_ids(restored_ids((entry.key for entry in entries), known))
    for id, entry in zip(ids, entries, strict=True):
        if id not in known:
            raise entry.record.error(_unknown_id(entry.key, known))
    return dict(zip(ids, entries, strict=True))


def _check_questions(entries: Mapping[str, Entry], by_position: bool, dataset: Dataset) -> None:
    """Refuse an entry that quotes the wrong question. With an id, it may quote an earlier wording."""
    asked = {example.id: _spaced(example.question.text) for example in dataset.all_examples}
    every = set(asked.values())
    for id, entry in entries.items():
        quoted = entry.record.fields.get("question")
        if not isinstance(quoted, str) or _spaced(quoted) == asked[id]:
            continue
        if by_position or _spaced(quoted) in every:
            raise entry.record.error(
                f"prediction {entry.key} answers {quoted!r:.80}, but its question is {asked[id]!r:.80}. "
                "Check that the file answers these questions, under their ids or in their order."
            )


def _warn_if_not_sql(entries: Sequence[Entry], path: Path) -> None:
    """Numbered lines and fenced replies would otherwise score zero with no word of the cause."""
    texts = [sql for entry in entries for sql in entry.samples if sql]
    if texts and not any(map(_STARTS_AS_SQL.match, texts)):
        advice = "Give the SQL alone, or put a model's whole reply in a field 'reply'."
        _log.warning("%s: no prediction starts as a query. The first is %.40r. %s", path, texts[0], advice)


def _check_not_gold(entries: Mapping[str, Entry], dataset: Dataset, path: Path) -> None:
    """Predictions that all equal their gold are most likely the gold, read from the wrong field or file."""
    pairs = [(entries[e.id], e.queries) for e in dataset.all_examples if e.id in entries and e.queries]
    if not pairs or not all(_is_among(sql, gold) for entry, gold in pairs for sql in entry.samples):
        return
    for entry, gold in pairs:
        for name, sql in other_queries(entry.record):
            if not any(_spaced(query) in _spaced(sql) for query in gold):
                raise entry.record.error(
                    f"every prediction equals its gold, while {name!r:.200} holds other SQL. If that is the "
                    "prediction, put it in a field 'predicted_sql'. If not, remove it."
                )
    _log.warning("%s: every prediction equals its gold. Check that the file is not the gold itself.", path)


def _is_among(sql: str | None, queries: Sequence[str]) -> bool:
    return sql is not None and _spaced(sql) in map(_spaced, queries)


def _spaced(sql: str) -> str:
    return " ".join(sql.split()).rstrip("; ")


def _unknown_id(key: str, ids: Collection[str]) -> str:
    if key in ids:
        return f"the id {key!r:.80} has two predictions. Keep one."
    if key.isdigit():
        hint = f" Keys that are positions must run from 0 to {len(ids) - 1}."
    else:
        hint = did_you_mean(key[:80], islice(ids, 1000))
    return f"no question has the id {key!r:.80}. Check that the file answers these questions.{hint}"
