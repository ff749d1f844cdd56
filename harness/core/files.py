"""Where shipped and cached files live, and how a file is written whole."""

import os
import uuid
from pathlib import Path

ASSETS = Path(__file__).resolve().parent.parent / "assets"
"""Shipped prompts, demo, catalog and weights. A config names them as `pkg://NAME`."""


def cache_dir(name: str) -> Path:
    """A private folder for derived files that are safe to delete, under `$SQLHARNESS_CACHE` if set."""
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("SQLHARNESS_CACHE") or user_cache_path("sqlharness")) / name
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace a file in one step, so that neither a reader nor a crash meets half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
