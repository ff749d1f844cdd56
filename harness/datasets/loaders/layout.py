"""Finds the databases of a question file."""

import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from harness.core.errors import InputError
from harness.core.files import read_text, write_whole
from harness.core.schema import Descriptions
from harness.core.secrets import MASK, redact
from harness.database.engines.registry import engine
from harness.database.location import URL, is_address
from harness.datasets.loaders.descriptions import read_descriptions
from harness.datasets.loaders.questions import QuestionFile
from harness.datasets.loaders.seed import build, seed_hash

PLACEHOLDER = "{database}"
POINTER = "database.txt"
"""A file beside a suite, whose one line stands in for `dataset.databases`."""

_SUFFIXES = (".sqlite", ".duckdb", ".db", ".sqlite3")
_MASKED = re.compile(rf":{re.escape(MASK)}(?=@)|[\w-]+\s*=\s*{re.escape(MASK)}&?")


@dataclass(frozen=True)
class DatabaseSource:
    location: str | Path = field(repr=False)
    """A file, or a URL, which may hold a password."""
    descriptions: Descriptions = field(default_factory=dict)
    variants: tuple[Path, ...] = ()
    """Every file of a Spider test suite, `location` among them. Empty where there is only that one."""
    seed_hash: str | None = None


@dataclass(frozen=True)
class Layout:
    questions: QuestionFile
    databases: str | None = field(default=None, repr=False)
    engine: str = "sqlite"

    def source(self, name: str) -> DatabaseSource | None:
        """Find the named database, and build it if it is a seed. Gives None if it is absent."""
        location = self.locate(name)
        if location is None:
            return None
        descriptions = self.descriptions(name)
        if isinstance(location, str):
            return DatabaseSource(location, descriptions)
        if location.suffix.lower() == ".sql":
            built = build(location, self.engine)
            return DatabaseSource(built, descriptions, seed_hash=seed_hash(location, self.engine))
        return DatabaseSource(location, descriptions, self._variants(location, name))

    def descriptions(self, name: str) -> Descriptions:
        return next(filter(None, (read_descriptions(folder / name) for folder in self.folders)), {})

    def locate(self, name: str) -> str | Path | None:
        """Find a URL, a database file, a seed or a folder of data files."""
        given = self._given
        if given and is_address(given):
            return given.replace(PLACEHOLDER, quote(name, safe=""))
        if given and not Path(given).is_dir():
            candidates = [Path(given.replace(PLACEHOLDER, name))]
        else:
            homes = [home for folder in self.folders for home in (folder / name, folder)]
            candidates = [home / f"{name}{suffix}" for home in homes for suffix in _SUFFIXES]
            if not self.questions.loader.benchmark:
                candidates.insert(0, Path(given or self.questions.path.parent) / "seed.sql")
        found = next(filter(Path.is_file, candidates), None)
        return found.absolute() if found else self._data_files(name)

    def home(self, name: str) -> str:
        """What `dataset.databases` must say to find this database, and its siblings, from any folder."""
        if self._given:
            return self._given if is_address(self._given) else str(Path(self._given).absolute())
        location = Path(self.locate(name) or "")
        if location.stem != name:
            return str(location)
        return str(location.parent.parent if location.parent.name == name else location.parent)

    @property
    def searched(self) -> str:
        """Where a missing database was looked for, to put in a message."""
        if self._given:
            return f"at {redact(str(self._given))}"
        expected = "a folder of databases" if self.questions.loader.benchmark else "seed.sql"
        return f"through {expected} beside {self.questions.path}"

    @cached_property
    def folders(self) -> list[Path]:
        """The folders that may hold one folder per database, likeliest first."""
        if self._given and not is_address(self._given) and Path(self._given).is_dir():
            return [Path(self._given)]
        path = self.questions.path.absolute()
        usual = self.questions.loader.database_folders
        names = sorted(usual, key=lambda name: name.partition("_")[0] not in path.stem.lower())
        # BIRD's archives unpack to a folder within its namesake, and Mini-Dev borrows dev's databases.
        folders = [path.parent / name / inner for name in names for inner in ("", Path(name).name)]
        folders += [path.parent, path.parent.parent / "dev_databases"]
        return [folder for folder in folders if folder.is_dir()]

    @cached_property
    def _given(self) -> str | None:
        base, given = Path(), self.databases
        pointer = self.questions.path.with_name(POINTER)
        if not given and not self.questions.loader.benchmark and pointer.is_file():
            base, given = pointer.parent, read_text(pointer).strip()
        if not given or is_address(given):
            return given
        return str(base / Path(given).expanduser())

    def _data_files(self, name: str) -> Path | None:
        """Find a folder of CSV and Parquet files: the one that was given, or this database's own in it."""
        if not self._given:
            return None
        given = Path(self._given.replace(PLACEHOLDER, name)).absolute()
        # A stray CSV file in a folder of several databases is none of them.
        names = {example.question.database for example in self.questions.examples}
        places = [given / name, given] if len(names) == 1 or PLACEHOLDER in self._given else [given / name]
        folder = next((place for place in places if engine("files").claims(str(place))), None)
        questions = self.questions.path.resolve()
        if folder and questions.parent == folder.resolve() and engine("files").claims(str(questions)):
            raise InputError("it is among the data files, so its gold would be a table. Move it.", questions)
        return folder

    def _variants(self, location: Path, name: str) -> tuple[Path, ...]:
        if not self.questions.loader.test_suites or location.parent.name != name:
            return ()
        files = tuple(sorted(location.parent.glob("[!.]*.sqlite")))
        return files if len(files) > 1 else ()


def without_masks(address: str) -> str:
    """Drop a redacted address's masked secrets, so that the driver looks for them by its own rules."""
    return _MASKED.sub("", address).rstrip("?& ") if MASK in address else address


def write_pointer(folder: Path, databases: str) -> None:
    """Write a URL without its password, or a path, which is relative if the database is near the suite."""
    pointer = databases
    if is_address(pointer) and not URL.fullmatch(pointer):
        from psycopg.conninfo import conninfo_to_dict, make_conninfo

        settings = conninfo_to_dict(pointer)
        pointer = make_conninfo("", **{key: settings[key] for key in settings if "password" not in key})
    elif is_address(pointer):
        pointer = without_masks(redact(pointer))
    elif Path(pointer).is_relative_to(folder.resolve().parent):
        pointer = os.path.relpath(pointer, folder.resolve())
    write_whole(folder / POINTER, pointer + "\n")
