"""How a user's file becomes text, and the limits on what it may hold."""

from pathlib import Path

from harness.core.errors import InputError

MAX_FILE_BYTES = 256 * 2**20
MAX_FIELD_CHARACTERS = 100_000
"""For a question, its evidence or a query."""


def read_text(path: Path, errors: str = "strict") -> str:
    """The text of a UTF-8 file, with no byte-order mark and with `\\n` for every line end."""
    if not path.is_file():
        raise InputError("there is no such file. Check the path.", path)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"the file is over the limit of {MAX_FILE_BYTES >> 20} MB. Split it.", path)
    try:
        return path.read_text(encoding="utf-8-sig", errors=errors)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError("this is not UTF-8 text. Save the file as UTF-8.", path, line) from None
