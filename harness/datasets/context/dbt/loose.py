"""Takes values from dbt's YAML, in which nearly any key may be absent, null or of another type."""

import re
from typing import Any

Entry = dict[str, Any]

_REFERENCE = re.compile(r"\b(ref|source)\s*\(([^)]*)\)")
_POSITIONAL = re.compile(r"""(?:^|,)\s*["']([^"']+)["']""")
_VERSION = re.compile(r"""\b(?:v|version)\s*=\s*["']?([\w.]+)""")


def mapping(value: object) -> Entry:
    return value if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def entries(value: object) -> list[Entry]:
    """List the mappings in a list or, as a manifest has them, under their names."""
    items = value.values() if isinstance(value, dict) else listed(value)
    return [item for item in items if isinstance(item, dict)]


def text(value: object) -> str:
    return str(value).strip() if isinstance(value, str | int | float) else ""


def setting(entry: Entry, key: str) -> Any:
    """Give an option that may stand in the entry itself or under its `config`."""
    return mapping(entry.get("config")).get(key) or entry.get(key)


def reference(value: object) -> str:
    """Name the node that a `ref` or `source` points at.

    >>> reference("ref('shop', 'orders', v=2)"), reference('{{ source("raw", "orders") }}')
    ('orders_v2', 'raw.orders')
    """
    found = _REFERENCE.search(text(value))
    names = _POSITIONAL.findall(found[2]) if found else [text(value)]
    name = ".".join(names if found and found[1] == "source" else names[-1:])
    version = _VERSION.search(found[2]) if found else None
    return (f"{name}_v{version[1]}" if version else name).lower()
