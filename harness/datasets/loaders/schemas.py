"""Finds a benchmark database's schema, in the database itself or else in the benchmark's DDL or listings."""

from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

import msgspec

from harness.core.errors import InputError
from harness.core.files import cache_dir, read_text, write_whole
from harness.core.hashing import digest
from harness.core.schema import Descriptions, Schema
from harness.database.authority import DatabaseAuthority
from harness.database.engines.registry import DEFAULT, engine
from harness.datasets.loaders.descriptions import describe
from harness.datasets.loaders.layout import Layout
from harness.datasets.loaders.seed import build

_FORMAT = 1
T = TypeVar("T")


@dataclass(frozen=True)
class KnownDatabase:
    schema: Schema
    location: str | Path = field(repr=False)
    has_rows: bool
    """If not, `location` is an empty database built from DDL."""


class _Listing(msgspec.Struct):
    """One database in a `tables.json`. A column is its table's index and its name."""

    db_id: str
    table_names_original: list[str]
    column_names_original: list[tuple[int, str]]
    column_names: list[tuple[int, str]]
    column_types: list[str]
    primary_keys: list[int | list[int]]
    foreign_keys: list[tuple[int, int]]


@dataclass(frozen=True)
class SchemaLookup:
    layout: Layout

    def find(self, name: str) -> KnownDatabase | None:
        source = self.layout.source(name)
        location = source.location if source else self._empty_database(name)
        if location is None:
            return None
        descriptions = self.layout.descriptions(name) or self._readable_names(name)
        return KnownDatabase(_introspect(location, descriptions), location, has_rows=source is not None)

    def _empty_database(self, name: str) -> Path | None:
        for folder in self.layout.folders:
            if (script := folder / name / f"{name}.schema.sql").is_file():
                return build(script, DEFAULT)
        listing = self._listings.get(name)
        ddl = self._scripts.get(name) or (listing and _listing_ddl(listing))
        if not ddl:
            return None
        script = cache_dir("schemas") / f"{digest(ddl)[:32]}.sql"
        if not script.exists():
            write_whole(script, ddl)
        return build(script, DEFAULT)

    def _readable_names(self, name: str) -> Descriptions:
        """Use the listing's readable names for BIRD alone, since only there does a run have them too."""
        listing = self._listings.get(name) if self.layout.questions.format == "bird" else None
        if listing is None:
            return {}
        names: dict[str, dict[str, str]] = {}
        columns = zip(listing.column_names_original, listing.column_names, strict=False)
        for (table, column), (_, readable) in columns:
            if table >= 0 and (description := describe(column, readable)):
                owner = listing.table_names_original[table].lower()
                names.setdefault(owner, {})[column.lower()] = description
        return names

    @cached_property
    def _scripts(self) -> dict[str, str]:
        files = self._beside("*_schemas.json")
        return {name: ddl for path in files for name, ddl in _decode(path, dict[str, str]).items()}

    @cached_property
    def _listings(self) -> dict[str, _Listing]:
        files = self._beside("*tables.json")
        return {listing.db_id: listing for path in files for listing in _decode(path, list[_Listing])}

    def _beside(self, pattern: str) -> list[Path]:
        questions = self.layout.questions
        return sorted(questions.path.parent.glob(pattern)) if questions.loader.benchmark else []


def _decode(path: Path, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(read_text(path), type=shape)
    except msgspec.DecodeError as error:
        raise InputError(f"{error}. Restore the benchmark's own file.", path) from None


def _listing_ddl(listing: _Listing) -> str:
    quote = engine(DEFAULT).quote
    tables = [quote(name) for name in listing.table_names_original]
    columns = [(table, quote(name)) for table, name in listing.column_names_original]
    keys = [column for key in listing.primary_keys for column in (key if isinstance(key, list) else [key])]
    statements = []
    for index, table in enumerate(tables):
        own = {number: name for number, (owner, name) in enumerate(columns) if owner == index}
        parts = [f"{name} {listing.column_types[number]}" for number, name in own.items()]
        if key := [own[number] for number in keys if number in own]:
            parts.append(f"PRIMARY KEY ({', '.join(key)})")
        parts += [
            f"FOREIGN KEY ({own[source]}) REFERENCES {tables[columns[target][0]]} ({columns[target][1]})"
            for source, target in listing.foreign_keys
            if source in own
        ]
        statements.append(f"CREATE TABLE {table} ({', '.join(parts)});")
    return "\n".join(statements)


def _introspect(location: str | Path, descriptions: Descriptions) -> Schema:
    """Read a schema. A file's is cached until it changes, since training reads hundreds of them."""
    cached = None
    if isinstance(location, Path):
        stat = location.stat()
        key = [_FORMAT, version("sqlharness"), str(location), stat.st_size, stat.st_mtime_ns, descriptions]
        cached = cache_dir("schemas") / f"{digest(key)[:32]}.json"
        if cached.exists():
            return msgspec.json.decode(cached.read_bytes(), type=Schema)
    with DatabaseAuthority(location, descriptions=descriptions) as authority:
        schema = authority.schema()
    if cached:
        write_whole(cached, msgspec.json.encode(schema))
    return schema
