"""Replies on disk, shared by every run and process that uses one folder."""

import asyncio
import fcntl
import logging
import math
import sqlite3
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
from filelock import FileLock

from harness.core.errors import HarnessError
from harness.core.reply import Reply

log = logging.getLogger(__name__)

FORMAT = 1
_SPARE_BYTES = 4 << 20
_TABLES = f"""
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, waited_s REAL, entry BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS accounts (name TEXT PRIMARY KEY, usd REAL NOT NULL);
    PRAGMA user_version = {FORMAT};
"""


class CacheError(HarnessError):
    """Replies cannot be kept, so no more are paid for."""


@dataclass(frozen=True)
class Entry:
    reply: Reply
    rate: float = 1.0
    """The share of the list price that was paid."""
    second_chances: int | None = None
    """How many further tries a refusal or timeout was allowed, where that is known."""
    checksum: int | None = None
    """Of the reply's text. Entries from release 0.2 have none."""
    own_prices: bool = False
    """Whether the reply's cost came from the user's prices, which a later run may not share."""


def _checksum(entry: Entry) -> int:
    return zlib.crc32(entry.reply.text.encode())


class ReplyCache:
    """Each reply is committed as it arrives. It holds hashes of requests, never prompts or keys."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "replies.db"
        self._spare = folder / "spare-room"
        self._full: CacheError | None = None
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # Switching a new database to WAL fails, rather than waits, when two processes try at once.
            with FileLock(folder / "replies.lock"):
                self._db = self._open()
                if not self._spare.exists() or self._spare.stat().st_size < _SPARE_BYTES:
                    self._spare.write_bytes(bytes(_SPARE_BYTES))
            self._claims = (folder / "claims.lock").open("ab")
        except (OSError, sqlite3.Error) as error:
            raise self._failure(error) from error

    def close(self) -> None:
        self._db.close()
        self._claims.close()

    def get(self, key: str, timeout_s: float | None = None) -> Entry | None:
        """Read a reply. A stored timeout only answers a request that would have waited no longer."""
        row = self._run(
            "SELECT CAST(entry AS BLOB) FROM replies WHERE key = ? AND (waited_s IS NULL OR waited_s >= ?)",
            (key, math.inf if timeout_s is None else timeout_s),
        ).fetchone()
        if row is None:
            return None
        with suppress(ValueError, TypeError):
            entry = msgspec.json.decode(row[0], type=Entry)
            if entry.checksum in (None, _checksum(entry)):
                return entry
        log.warning(
            "The entry %s of the reply cache %s is damaged, so it is asked again.", key[:12], self._path
        )
        self.remove(key)
        return None

    def remove(self, key: str) -> None:
        self._run("DELETE FROM replies WHERE key = ?", (key,))

    def first_weights(self, model: str, weights: str) -> str:
        """The weights that this cache first saw under a model's name. Only later ones enter its keys."""
        self._run("CREATE TABLE IF NOT EXISTS weights (model TEXT PRIMARY KEY, hash TEXT NOT NULL)", ())
        self._run("INSERT OR IGNORE INTO weights VALUES (?, ?)", (model, weights))
        return self._run("SELECT hash FROM weights WHERE model = ?", (model,)).fetchone()[0]

    def put(self, key: str, entry: Entry, timeout_s: float | None = None) -> None:
        """Store a reply. The first one stays, so that all readers agree; only a timeout is replaced."""
        waited_s = (timeout_s or 0.0) if entry.reply.finish == "timeout" else None
        self._run(
            "INSERT INTO replies VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET waited_s = ?2, entry = ?3 "
            "WHERE waited_s IS NOT NULL",
            (key, waited_s, msgspec.json.encode(replace(entry, checksum=_checksum(entry)))),
        )

    def charge(self, account: str, usd: float, limit_usd: float = math.inf) -> bool:
        """Add to an account in one step, unless that would pass the limit."""
        self._run("INSERT OR IGNORE INTO accounts VALUES (?, 0)", (account,))
        change = "UPDATE accounts SET usd = usd + ?2 WHERE name = ?1 AND usd + ?2 <= ?3"
        return self._run(change, (account, usd, limit_usd)).rowcount == 1

    def charged(self, account: str) -> float:
        return self._run("SELECT total(usd) FROM accounts WHERE name = ?", (account,)).fetchone()[0]

    def require_room(self) -> None:
        if self._full:
            raise self._full

    @asynccontextmanager
    async def claim(self, key: str) -> AsyncIterator[None]:
        """Keep other processes from making the same call. The system drops a killed process's claims."""
        byte = int(key[:15], 16)
        while True:
            with suppress(BlockingIOError, PermissionError):
                fcntl.lockf(self._claims, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, byte)
                break
            await asyncio.sleep(0.05)
        try:
            yield
        finally:
            fcntl.lockf(self._claims, fcntl.LOCK_UN, 1, byte)

    def _open(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._path, timeout=60, isolation_level=None, check_same_thread=False)
        found = db.execute("PRAGMA user_version").fetchone()[0]
        if found > FORMAT:
            db.close()
            raise CacheError(f"{self._path} has format {found}. Upgrade sqlharness, or change output_dir.")
        if found < FORMAT:
            db.executescript(_TABLES)
        db.execute("PRAGMA synchronous = NORMAL")
        return db

    def _run(self, sql: str, values: tuple[object, ...]) -> sqlite3.Cursor:
        try:
            return self._db.execute(sql, values)
        except sqlite3.Error as error:
            # On a full disk, the spare room takes the replies that are in flight, and no new call starts.
            self._full = self._failure(error)
            self._spare.unlink(missing_ok=True)
        try:
            return self._db.execute(sql, values)
        except sqlite3.Error as error:
            raise self._full from error

    def _failure(self, error: Exception) -> CacheError:
        damaged = type(error) is sqlite3.DatabaseError
        step = "Move it away to start a new one" if damaged else "Make room or allow writing there"
        return CacheError(f"The reply cache {self._path} cannot be used: {error}. {step}, and run again.")
