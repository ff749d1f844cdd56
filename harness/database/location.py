"""Where a database is, which engine reads it, and how to name it without its password."""

import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from harness.core.errors import DatabaseUnavailable, InputError
from harness.core.schema import Dialect
from harness.core.secrets import MASK, redact
from harness.database.engines import registry
from harness.database.engines.engine import Engine
from harness.database.workers.pool import POOL
from harness.database.workers.wire import Stamp

# One slash is what remains of a URL that went through `Path`. `+psycopg` is SQLAlchemy's driver name.
URL = re.compile(r"(?P<scheme>[a-z][a-z0-9]+)(?:\+\w+)?://?(?P<rest>.*)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Location:
    address: str = field(repr=False)
    """An absolute path, or a server's connection string."""
    engine_name: str | None
    """None for a file whose name does not tell."""

    @property
    def live(self) -> bool:
        return self.engine_name is not None and self.engine.live

    @cached_property
    def engine(self) -> Engine:
        if self.engine_name:
            return registry.engine(self.engine_name)
        header = POOL.call("header", self.address, timeout_s=30)
        marked = (e for e in registry.engines() if e.magic and header.startswith(e.magic[1], e.magic[0]))
        return next(marked, registry.engine(registry.DEFAULT))

    @property
    def dialect(self) -> Dialect:
        return self.engine.dialect

    def stamp(self) -> Stamp:
        """Give a value that changes whenever the database's files do, at the cost of a few `stat` calls.

        It is empty for a server.
        """
        return () if self.live else self.engine.stamp(self.address)

    def target(self) -> str:
        """Give the address that a worker opens. For data files, it is that of an up-to-date copy."""
        if not self.engine.runs_on:
            return self.address
        if absence := self.absence():
            raise DatabaseUnavailable(absence)
        return self.engine.part("source").copy_of(self.address)

    def release(self) -> None:
        """Close idle workers' connections to it."""
        if not self.engine_name or not self.engine.runs_on:  # No one else opens a copy.
            POOL.release(self.address)

    def absence(self) -> str | None:
        """Give a message if the file is not there."""
        if self.live or os.path.isfile(self.address):  # noqa: PTH113 - Path raises on long text
            return None
        if os.path.isdir(self.address):  # noqa: PTH112
            has_files = self.engine_name and self.engine.runs_on
            return (
                None if has_files else f"The folder {self} holds no CSV, TSV or Parquet file. Check the path."
            )
        return f"There is no database file at {self}. Check the path."

    def __str__(self) -> str:
        # A mistyped URL is taken for a path, and still holds its password.
        return redact(self.address) if self.live else re.sub(r":.*@", f":{MASK}@", redact(self.address))


def locate(db: str | Path) -> Location:
    """Read a path, a URL, or libpq's `host=... dbname=...`. Nothing is opened."""
    text = str(db)
    if url := URL.fullmatch(text.strip()):
        if (engine := registry.engine_called(url["scheme"])) is None:
            servers = " or ".join(f"{e.schemes[0]}://" for e in registry.engines() if e.live)
            raise InputError(f"{url['scheme']} databases are not supported. Give a path, or a {servers} URL.")
        address = f"{engine.schemes[0]}://{url['rest']}" if engine.live else _absolute(_url_path(url["rest"]))
        return Location(address, engine.name)
    claimants = [e for e in registry.engines() if e.claims(text)]
    claimants += [e for e in registry.engines() if Path(text).suffix.lower() in e.suffixes]
    if not claimants:
        return Location(_absolute(text), None)
    if claimants[0].runs_on and (path := Path(text).expanduser()).suffix:  # A link's own name is the table's.
        return Location(str(path.parent.resolve() / path.name), claimants[0].name)
    return Location(text if claimants[0].live else _absolute(text), claimants[0].name)


def is_address(text: str) -> bool:
    """Whether the text is a URL or a server's connection string, and so not a path."""
    return bool(URL.fullmatch(text)) or any(e.live and e.claims(text) for e in registry.engines())


def _url_path(rest: str) -> str:
    """SQLAlchemy reads `sqlite:///a/b` as relative and other tools as absolute: take the one that exists."""
    path = unquote(rest.partition("?")[0])
    relative = path.removeprefix("/")
    return path if Path(path).exists() and not Path(relative).exists() else relative


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().resolve())
