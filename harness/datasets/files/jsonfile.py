"""Reads the entries of a JSON array or of JSON Lines, each with its line."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness.core.errors import InputError
from harness.datasets.files.record import Record, field_name
from harness.datasets.files.text import check_entries

_GAP = re.compile(r"[\s,\ufeff]*")


class JsonEntry(NamedTuple):
    value: object
    path: Path
    line: int
    label: str
    """Its place in an array, whose entries may share a line."""

    def record(self) -> Record:
        if not isinstance(self.value, dict):
            record = Record({}, self.path, self.line, label=self.label)
            raise record.error('the entry is not an object. Write it as {"name": value, ...}.')
        fields = {field_name(key): item for key, item in self.value.items()}
        id = fields.get("id", fields.get("question_id"))
        label = f"{self.label} (id {id!r:.80})" if self.label and id is not None else self.label
        return Record(fields, self.path, self.line, tuple(self.value), label)


def is_json(text: str, path: Path) -> bool:
    return path.suffix.lower() in (".json", ".jsonl") or text.lstrip().startswith(("{", "["))


def json_entries(text: str, path: Path) -> Iterator[JsonEntry]:
    """Yield the items of one array, or else every value in the text, however it is laid out."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)
    position = _skip_gap(text, 0)
    closer = "]" if text.startswith("[", position) else ""
    position = _skip_gap(text, position + len(closer))
    line, counted, entries = 1, 0, 0
    while text[position : position + 1] != closer:
        check_entries(entries := entries + 1, path)
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, end = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            message = f"not valid JSON ({error.msg}: line {error.lineno}, column {error.colno}). Correct it."
            raise InputError(message, path, line) from None
        except RecursionError:
            raise InputError("the JSON is nested too deeply. Flatten it.", path, line) from None
        except ValueError as error:
            raise InputError(f"{error}. Correct the entry.", path, line) from None
        yield JsonEntry(value, path, line, f"entry {entries}" if closer else "")
        position = _skip_gap(text, end)
    if _skip_gap(text, position + len(closer)) < len(text):
        line = text.count("\n", 0, position) + 1
        raise InputError("there is more after the array's closing bracket. Keep one array.", path, line)


def _skip_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """JSON readers keep the last of two equal keys, which would silently drop a prediction."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r:.80} occurs twice")
    return fields
