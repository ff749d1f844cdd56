"""The trace inspector: one HTML page that needs no server or network."""

import base64
import hashlib
import html
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from string import Template

import msgspec

from harness.core.errors import InputError
from harness.core.files import ASSETS
from harness.core.result import Row
from harness.core.trace import Trace
from harness.reports.cases import distinct_labels, id_order
from harness.store.run import TEXTS, Run
from harness.store.texts import REFERENCE, Texts

FOLDER = ASSETS / "inspector"
SCRIPTS = ("dom.js", "sql.js", "graph.js", "difference.js", "spans.js", "detail.js", "filters.js", "app.js")
MOST_TRACES = 20_000
"""Of one run. A longer run shows its wrong answers first, and the page counts what it leaves out."""
STORED_PARAGRAPH = re.compile(f"{REFERENCE}[0-9a-f]{{16}}".encode())

Key = tuple[str, int]
Edit = Callable[[Trace], Trace]


def render(
    runs: Sequence[Run], most: int = MOST_TRACES, edit: Edit | None = None, withheld: bool = False
) -> bytes:
    """Write the page for one run, or for two side by side, paired by example id.

    `edit` changes each trace first. `withheld` tells the page that it removed cells, prompts and replies.
    """
    if not 1 <= len(runs) <= 2:
        raise InputError(f"The inspector opens one run or two, not {len(runs)}. For more, use `compare`.")
    labels = distinct_labels(runs)
    total = max(run.summary.n for run in runs)
    wanted = _wrong_answers_first(runs, most) if total > most else None
    sides = [_encoded_traces(run, wanted, edit) for run in runs]
    keys = sorted({key for side in sides for key in side}, key=lambda key: (id_order(key[0]), key[1]))
    data = {
        "runs": [replace(run.summary, label=label) for run, label in zip(runs, labels, strict=True)],
        "examples": [[side.get(key) for side in sides] for key in keys],
        "paragraphs": dict(
            pair for run, side in zip(runs, sides, strict=True) for pair in _paragraphs(run, side)
        ),
        "left_out": max(0, total - len(keys)),
        "same_data": runs[0].fingerprint.data == runs[-1].fingerprint.data,
        "published": [not any(trace.question for trace in islice(run.stored_traces(), 1)) for run in runs],
        "withheld": withheld,
    }
    # With no "<" in it, no text can end the element that holds the data.
    encoded = msgspec.json.encode(data).replace(b"<", b"\\u003c")
    return encoded.join(_page_around_data(" against ".join(labels)))


def _page_around_data(title: str) -> list[bytes]:
    """The page's two halves, as bytes, since one emoji would make a text of it all four times as large."""
    script = "\n".join(map(_asset, SCRIPTS))
    parts = {
        "title": html.escape(title),
        "style": _asset("style.css"),
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    return [Template(half).substitute(parts).encode() for half in _asset("page.html").split("$data")]


def _asset(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")


def _wrong_answers_first(runs: Sequence[Run], most: int) -> set[Key]:
    right: dict[Key, bool] = {}
    for run in runs:
        for trace in run.traces(prompts=False):
            right[trace.id, trace.repeat] = trace.correct and right.get((trace.id, trace.repeat), True)
    return set(sorted(right, key=right.__getitem__)[:most])


def _encoded_traces(run: Run, wanted: set[Key] | None, edit: Edit | None) -> dict[Key, msgspec.Raw]:
    return {
        (trace.id, trace.repeat): msgspec.Raw(
            msgspec.json.encode(_cells_as_text(edit(trace) if edit else trace))
        )
        for trace in run.traces(prompts=False)
        if wanted is None or (trace.id, trace.repeat) in wanted
    }


def _paragraphs(run: Run, traces: dict[Key, msgspec.Raw]) -> list[tuple[str, str]]:
    """The stored paragraphs that these traces' prompts refer to, which the page also holds only once."""
    if not (run.folder / TEXTS).exists():
        return []
    texts = Texts(run.folder / TEXTS)
    references = {found.decode() for raw in traces.values() for found in STORED_PARAGRAPH.findall(raw)}
    paragraphs = []
    for reference in sorted(references):
        with suppress(InputError):  # A question or a reply may hold text that only looks like a reference.
            paragraphs.append((reference, texts.expand(reference)))
    return paragraphs


def _cells_as_text(trace: Trace) -> Trace:
    """Write cells as Python does. JavaScript would round a long integer, and show 1, 1.0 and '1' alike."""

    def as_text(rows: tuple[Row, ...]) -> tuple[Row, ...]:
        return tuple(tuple("NULL" if cell is None else repr(cell) for cell in row) for row in rows)

    old = trace.verdict
    if not (old.missing_rows or old.extra_rows):
        return trace
    verdict = replace(old, missing_rows=as_text(old.missing_rows), extra_rows=as_text(old.extra_rows))
    return replace(trace, verdict=verdict)
