"""Which files at an address are tables."""

from dataclasses import replace
from pathlib import Path

from harness.core.delimited import WORKBOOKS
from harness.database.engines.duckdb.engine import ENGINE as DUCKDB
from harness.database.workers.wire import Stamp, file_stamp

SUFFIXES = (".csv", ".tsv", ".parquet")


def tables_at(address: str) -> list[Path]:
    """The file itself, or a folder's data files. A folder of Parquet parts is one table."""
    path = Path(address).expanduser()
    try:
        if path.suffix.lower() in SUFFIXES:
            return [path]
        inside = [one for one in sorted(path.iterdir()) if not one.name.startswith(".")]
        if any(map(_is_partition, inside)) and not any(map(_is_data, inside)):
            return [path]
        return [one for one in inside if _is_data(one) or _has_parts(one)]
    except (OSError, ValueError):
        return []


def parts_of(table: Path) -> list[Path]:
    if not table.is_dir():
        return [table]
    return sorted(
        part
        for part in filter(_is_data, table.rglob("*.parquet"))
        if not any(name[0] in "._" and "=" not in name for name in part.relative_to(table).parts[:-1])
    )


def files_at(address: str) -> list[Path]:
    return [part for table in tables_at(address) for part in parts_of(table)]


def _is_data(path: Path) -> bool:
    """Hidden files, and the lock files of spreadsheets, are not."""
    return path.suffix.lower() in SUFFIXES and not path.name.startswith((".", "~$"))


def _is_partition(path: Path) -> bool:
    return "=" in path.name and any(path.rglob("*.parquet"))


def _has_parts(path: Path) -> bool:
    """Whether it is a folder as Spark, Hive or pandas write one table."""
    return any(path.glob("part[-.]*.parquet")) or any(map(_is_partition, path.glob("*=*")))


def _stamp(address: str) -> Stamp:
    return tuple(map(file_stamp, map(str, files_at(address))))


ENGINE = replace(
    DUCKDB,
    name="files",
    runs_on=DUCKDB.name,
    schemes=(),
    suffixes=WORKBOOKS,  # To say how to save one.
    magic=None,
    claims=lambda text: bool(tables_at(text)),
    stamp=_stamp,
    builds_seeds=False,
)
