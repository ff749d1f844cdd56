import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from harness.database import identity
from harness.database.authority import DatabaseAuthority
from tests.database.clinic import POLICY, SEED, change


@pytest.fixture(autouse=True)
def hashed(monkeypatch):
    """Treat every file as large, and list the times that one is read."""
    reads, read = [], identity._hash
    monkeypatch.setattr(identity, "REMEMBER_FROM_BYTES", 0)
    monkeypatch.setattr(identity, "_hash", lambda location: reads.append(location) or read(location))
    return reads


def identify(db):
    return DatabaseAuthority(db).identity()


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
def test_a_file_is_hashed_once_and_by_content(database, engine, hashed, tmp_path):
    path = database(engine)
    assert identify(path) == identify(path) and len(hashed) == 1
    assert identify(shutil.copy(path, tmp_path / "copy.db")) == identify(path)


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
def test_an_edit_shows_even_with_the_old_size_and_time(database, engine):
    path = database(engine)
    before, status = identify(path), path.stat()
    change(path, "UPDATE vault SET code = 'husk'")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert identify(path) != before


def test_a_row_that_is_only_in_the_log_shows(tmp_path):
    change(path := tmp_path / "wal.sqlite", f"PRAGMA journal_mode = WAL; {SEED}")
    closed = identify(path)
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute("SELECT * FROM pet").fetchall()
        assert identify(path) == closed
        writer.execute("UPDATE pet SET kg = 8")
        assert identify(path) != closed


def test_a_server_is_known_by_its_schema(database, postgres):
    url = database("postgres")
    before = identify(url)
    postgres.run(url, "UPDATE pet SET kg = 8")
    assert identify(url) == before == identify(database("postgres"))
    assert DatabaseAuthority(url, policy=POLICY).identity() == before
    postgres.run(url, "ALTER TABLE pet ADD COLUMN born DATE")
    assert identify(url) != before
