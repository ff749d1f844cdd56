"""Keeps a DuckDB copy of data files in the cache, and makes a new one whenever a file changes.

DuckDB could read the files where they are, but any path that it may read, it may also write. With a copy,
queries get no access to files at all.
"""

import shutil
from pathlib import Path

from harness.core.delimited import refuse_workbook
from harness.core.errors import DatabaseUnavailable, InputError
from harness.core.files import cache_dir
from harness.core.hashing import digest, file_digest
from harness.database.engines.files.engine import ENGINE, files_at, tables_at
from harness.database.workers.wire import let_clock_tick

FORMAT = 3
"""Raise it when files come to be read differently."""


def content_hash(address: str) -> str:
    """Hash the files' names and bytes, wherever their folder is."""
    home = Path(address) if Path(address) not in tables_at(address) else Path(address).parent
    return digest([FORMAT, {str(file.relative_to(home)): file_digest(file) for file in files_at(address)}])


def copy_of(address: str) -> str:
    """Give the path of an up-to-date copy, after making it if there is none."""
    stamp = ENGINE.stamp(address)
    home = cache_dir("files") / digest(address)[:32]
    copy = home / digest([FORMAT, list(map(str, tables_at(address))), stamp])[:32] / "files.duckdb"
    if not copy.exists():
        try:
            refuse_workbook(Path(address))
            if not any(stamp):
                raise InputError("it holds no CSV, TSV or Parquet file. Check the path.", Path(address))
            let_clock_tick(stamp)
            _make(address, copy)
        except (InputError, OSError) as error:
            raise DatabaseUnavailable(str(error)) from None
    return str(copy)


def _make(address: str, copy: Path) -> None:
    from filelock import FileLock

    from harness.database.engines.files.tables import Importer

    home, draft = copy.parents[1], copy.parents[1] / "draft"
    with FileLock(f"{home}.lock"):
        if copy.exists():
            return
        shutil.rmtree(home, ignore_errors=True)
        _remove_orphans(home.parent)
        draft.mkdir(parents=True)
        (home / "source").symlink_to(address)
        try:
            with Importer(draft, draft / copy.name) as importer:
                for name, path in _by_name(tables_at(address)).items():
                    importer.add(name, path)
            draft.rename(copy.parent)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _remove_orphans(cache: Path) -> None:
    """Delete the copies of files that are gone."""
    for home in cache.iterdir():
        if (home / "source").is_symlink() and not (home / "source").exists():
            shutil.rmtree(home, ignore_errors=True)


def _by_name(paths: list[Path]) -> dict[str, Path]:
    first: dict[str, Path] = {}
    for path in paths:
        if (other := first.setdefault(ENGINE.fold(path.stem), path)) != path:
            raise InputError(f"it would be the same table as {other.name}. Rename one of them.", path)
    return {path.stem: path for path in paths}
