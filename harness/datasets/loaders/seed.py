"""Builds a suite's database from its seed.sql, once. A seed can read only the data files beside it."""

import re
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from harness.core.errors import InputError
from harness.core.files import cache_dir, read_text
from harness.core.hashing import digest, file_digest
from harness.database.engines import registry
from harness.database.engines.engine import Engine
from harness.database.engines.seeding import SeedBuilder
from harness.database.lexer import ANY_SQL
from harness.datasets.files.sqltext import plain_spaces
from harness.datasets.loaders.seed_files import MENTION, FileLoader, files_named

MAX_SECONDS = 300
_MAX_BYTES = 2**31
_FORMAT = 1
_SHELL_COMMAND = re.compile(r"^[ \t]*(\.(?:import|mode|headers?|separator|bail|dbconfig) .*)", re.MULTILINE)
"""Of the sqlite3 shell. Only `.import` does anything here."""


def seed_hash(seed: Path, engine: str) -> str:
    """Hash a seed and the files that it loads, the same on any machine and for any line ends of the seed."""
    script = read_text(seed)
    files: dict[str, Path] = {}
    for start, statement in _statements(plain_spaces(script)) if MENTION.search(script) else ():
        with _at(seed, script, start):
            files |= files_named(statement, seed.parent)
    return digest([engine, script, *([name, file_digest(path)] for name, path in files.items())])


def build(seed: Path, engine: str) -> Path:
    """Give the cached database that this seed makes."""
    if engine not in registry.seed_engines():
        raise InputError(f"A seed cannot be built in {engine}. Give {' or '.join(registry.seed_engines())}.")
    target = cache_dir("seeds") / f"v{_FORMAT}-{seed_hash(seed, engine)[:32]}.{engine}"
    if target.exists():
        return target
    from tempfile import TemporaryDirectory

    from filelock import FileLock

    with FileLock(f"{target}.lock"), TemporaryDirectory(dir=target.parent) as scratch:
        if not target.exists():
            draft = Path(scratch) / f"seed.{engine}"
            _fill(draft, seed, registry.engine(engine))
            draft.replace(target)
    return target


def _fill(database: Path, seed: Path, engine: Engine) -> None:
    script = plain_spaces(read_text(seed))
    if not any(ANY_SQL.statement_spans(script)):
        raise InputError("the file holds no SQL. Add CREATE TABLE and INSERT statements.", seed)
    (copies := database.with_name("files")).mkdir()
    part = engine.part("seed")
    builder: SeedBuilder = part.Builder(database, copies, _MAX_BYTES)
    files, expired = FileLoader(builder, engine, seed.parent, copies), threading.Event()

    def expire() -> None:
        expired.set()
        builder.db.interrupt()

    timer = threading.Timer(MAX_SECONDS, expire)
    timer.start()
    with closing(builder.db):
        try:
            for start, statement in _statements(script):
                with _at(seed, script, start):
                    try:
                        builder.execute(files.rewritten(statement))
                        if expired.is_set():
                            raise TimeoutError
                    except (part.ERROR, TimeoutError, ValueError) as error:
                        _refuse_dump(script, seed)
                        late = f"the seed ran for over {MAX_SECONDS} s"
                        cause = late if expired.is_set() else _cause(error)
                        message = f"{engine.title} stopped here: {cause}. Correct the statement."
                        raise InputError(message) from None
            builder.db.commit()
        finally:
            timer.cancel()


@contextmanager
def _at(seed: Path, script: str, offset: int) -> Iterator[None]:
    """Give the statement's line to an error that names no file."""
    try:
        yield
    except InputError as error:
        if error.path:
            raise
        raise InputError(error.message, seed, script.count("\n", 0, offset) + 1) from None


def _statements(script: str) -> list[tuple[int, str]]:
    """Split a script into its statements and `.import` commands, each with its offset."""
    commands = list(_SHELL_COMMAND.finditer(script))
    code = ANY_SQL.masked(script) if commands else ""
    found = []
    for command in (command for command in commands if code[command.start(1)] == "."):
        script = script[: command.start()] + " " * len(command[0]) + script[command.end() :]
        found += [(command.start(1), command[1])] if command[1].startswith(".import") else []
    first = None
    for start, end in ANY_SQL.statement_spans(script):
        # A trigger's body holds semicolons, and goes on until its END.
        if first is not None and script[start : start + 3].upper() != "END":
            continue
        first = start if first is None else first
        statement = script[first:end]
        is_trigger = statement[:6].upper() == "CREATE" and "TRIGGER" in statement[:40].upper()
        if not is_trigger or sqlite3.complete_statement(f"{statement}\n;"):
            found.append((first, statement))
            first = None
    return sorted(found if first is None else [*found, (first, script[first:])])


def _refuse_dump(script: str, seed: Path) -> None:
    for server in registry.engines():
        if server.dump_marks and re.search(server.dump_marks, script, re.MULTILINE):
            titles = " or ".join(registry.engine(name).title for name in registry.seed_engines())
            raise InputError(
                f"this is a {server.title} dump, and a seed is built in {titles}. Restore it "
                f"with `{server.restore_command.format(file=seed.name)}`, then give that database's "
                f"{server.schemes[0]}:// URL as dataset.databases (--databases in `score`).",
                seed,
            )


def _cause(error: Exception) -> str:
    text = str(error).partition("\n")[0].rstrip(".!")[:300]
    if any(sign in text for sign in ("not authorized", "authorization denied", "Permission Error")):
        return "a seed cannot read or write other files, except to load CSV and Parquet files beside it"
    return text
