"""Reads the literal arguments of `{{ config(...) }}` in a model's or a snapshot's SQL, without running it."""

import ast
import re
from contextlib import suppress
from pathlib import Path

from harness.core.files import read_text
from harness.datasets.context.dbt.loose import Entry, mapping

_COMMENT = re.compile(r"\{#(?:(?!\{#).)*?#\}", re.DOTALL)
_SNAPSHOT = re.compile(r"\{%-?\s*snapshot\s+(\w+)\s*-?%\}")
_CONFIG = re.compile(r"""\{\{-?\s*(config\s*\((?:"[^"]*"|'[^']*'|[^"'])*?\))\s*-?\}\}""")
_USED = ("alias", "schema", "target_schema", "materialized", "tags", "meta")


def definitions(file: Path) -> dict[str, Entry]:
    """Give the config of each node in a file: its snapshots, or else the one that it is named for."""
    sql = _COMMENT.sub("", read_text(file, errors="replace")) if file.suffix == ".sql" else ""
    parts = _SNAPSHOT.split(sql)[1:] or [file.stem, sql]
    return {name.lower(): _config(body) for name, body in zip(parts[::2], parts[1::2], strict=True)}


def _config(sql: str) -> Entry:
    given: Entry = {}
    for written in _CONFIG.findall(re.sub(r"\\.?", "", sql)):
        # A Jinja call is Python, but for its `~` and the line breaks in its strings.
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            call = ast.parse(" ".join(written.replace("~", "+").split()), mode="eval").body
            if isinstance(call, ast.Call):
                given |= mapping(_literal(call.args[0])) if call.args else {}
                given |= {str(one.arg): _literal(one.value) for one in call.keywords}
    return {key: given[key] for key in _USED if given.get(key)}


def _literal(node: ast.expr | None) -> object:
    """Give None for any part that Jinja would work out."""
    if isinstance(node, ast.List | ast.Tuple):
        return [_literal(one) for one in node.elts]
    if isinstance(node, ast.Dict):
        return {str(_literal(key)): _literal(one) for key, one in zip(node.keys, node.values, strict=True)}
    if isinstance(node, ast.Name):
        return {"true": True, "false": False}.get(node.id)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str | int) else None
