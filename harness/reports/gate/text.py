"""The gate's decision for a terminal, as Markdown for a pull request, and as JUnit XML for a CI server."""

import json
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from harness.reports import tables
from harness.reports.gate.decision import Change, Decision, Loss
from harness.reports.tables import Block, Table, escaped, fenced, markdown_block, printable_line, some

MOST_ROWS = 50
"""Rows in a table. JSON holds them all."""
MOST_BYTES = 60_000
"""GitHub refuses a comment of more than 65,536 characters."""


def headline(decision: Decision) -> str:
    failed = [check.name for check in decision.checks if not check.passed]
    if failed:
        return f"Gate failed on {some(failed)}"
    sizes = {how: len(getattr(decision, how)) for how in ("removed", "edited", "outdated")}
    counts = ", ".join(f"{size} {how}" for how, size in sizes.items() if size)
    return f"Gate passed on {decision.shared} shared cases ({counts})" if counts else "Gate passed"


def blocks(decision: Decision) -> list[Block]:
    """The report for a terminal."""
    lost = _losses(decision)
    rows = [[loss.id, loss.trap or "", loss.cause] for loss in lost]
    differing = (
        table for loss in lost[:MOST_ROWS] for table in _rows(loss, f"Rows that differ in {loss.id}")
    )
    return [
        *_opening(decision),
        *_table("Cases lost", ["case", "trap", "cause"], rows),
        *differing,
        *_closing(decision),
    ]


def markdown(decision: Decision) -> str:
    """As many lost cases as fit in one comment are shown whole, those that fail a check first."""
    opening = tables.markdown(headline(decision), _opening(decision)).rstrip()
    closing = list(map(markdown_block, _closing(decision)))
    lost = _losses(decision)
    sections = [f"### Cases lost ({len(lost)})"] if lost else []
    room = MOST_BYTES - len("".join([opening, *closing]).encode())
    for at, loss in enumerate(lost):
        section = "\n\n".join(_section(loss))
        if (room := room - len(section.encode())) < 0:
            rest = [_cut(one.id, 40) for one in lost[at:]]
            sections.append(escaped(f"Also lost, with no room here: {some(rest, MOST_ROWS)}."))
            break
        sections.append(section)
    return "\n\n".join([opening, *sections, *closing]) + "\n"


def junit(decision: Decision) -> bytes:
    failures = sum(not check.passed for check in decision.checks)
    counts = {"tests": str(len(decision.checks)), "failures": str(failures), "errors": "0"}
    root = Element("testsuites", counts)
    suite = SubElement(root, "testsuite", counts, name="sqlharness gate")
    for check in decision.checks:
        case = SubElement(suite, "testcase", classname="sqlharness.gate", name=printable_line(check.name))
        if not check.passed:
            failure = SubElement(case, "failure", message=printable_line(f"{check.name}: {check.detail}"))
            failure.text = "\n".join(printable_line(f"{loss.id}: {loss.cause}") for loss in check.lost)
    indent(root)
    return tostring(root, encoding="utf-8", xml_declaration=True)


def _opening(decision: Decision) -> list[Block]:
    """A trap that passed and lost no case gets no row."""
    checks = [
        [check.name, "pass" if check.passed else "FAIL", check.detail, len(check.lost) or ""]
        for check in decision.checks
        if check.lost or not check.passed or not check.name.startswith("trap ")
    ]
    runs = [f"Baseline: {decision.baseline}", f"Candidate: {decision.candidate}"]
    return [*runs, *_table("Checks", ["check", "result", "detail", "cases lost"], checks)]


def _closing(decision: Decision) -> Iterator[Block]:
    gained = [[one.id, one.trap or "", one.question] for one in decision.gained]
    yield from _table("Cases gained", ["case", "trap", "question"], gained)
    kinds = {"removed": decision.removed, "edited": decision.edited, "added": decision.added}
    changed = [_change_row(how, change) for how, changes in kinds.items() for change in changes]
    header = ["case", "change", "baseline", "candidate", "question"]
    yield from _table("Changes to the suite, which are not compared", header, changed)
    yield from _table("Changes to the database", ["change"], [[line] for line in decision.schema_changes])
    if decision.outdated:
        yield (
            "Outdated, since the baseline's own answer gets another verdict today, which is the one that "
            f"counts: {some(decision.outdated, MOST_ROWS)}."
        )
    if decision.flickering:
        yield f"Not counted, since they are flaky in the baseline: {some(decision.flickering)}."
    yield from decision.notes


def _change_row(how: str, change: Change) -> list[str]:
    words: dict[float | None, str] = {None: "", 0: "wrong", 1: "right"}
    verdicts = (words.get(score, "flaky") for score in (change.before, change.after))
    return [change.id, how, *verdicts, change.question]


def _losses(decision: Decision) -> list[Loss]:
    failing = (loss for check in decision.checks if not check.passed for loss in check.lost)
    return list({loss.id: loss for loss in (*failing, *decision.checks[0].lost)}.values())


def _section(loss: Loss) -> Iterator[str]:
    yield f"#### {escaped(f'{loss.id} ({loss.trap})' if loss.trap else loss.id)}"
    if loss.question:
        yield f"**Question:** {escaped(_cut(loss.question, 1000))}"
    yield f"**Cause:** {escaped(_cut(loss.cause, 1500))}"
    queries = {"Candidate": loss.sql, "Baseline": loss.baseline_sql, "Gold": loss.gold}
    if loss.gold == loss.baseline_sql:
        queries = {"Candidate": loss.sql, "Baseline and gold": loss.gold}
    yield from (f"{title}:\n\n{fenced(_cut(sql, 4000))}" for title, sql in queries.items() if sql)
    yield from map(markdown_block, _rows(loss, ""))


def _rows(loss: Loss, title: str) -> list[Block]:
    sides = {"gold": loss.missing_rows, "candidate": loss.extra_rows}
    rows = [[side, json.dumps(row, ensure_ascii=False)] for side, found in sides.items() for row in found]
    return _table(title, ["from", "row"], rows)


def _table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> list[Block]:
    if len(rows) > MOST_ROWS:
        title += f" (the first {MOST_ROWS} of {len(rows)})"
    widths = [1000 if name in ("cause", "row") else 200 for name in header]
    shown = [list(map(_cut, map(str, row), widths)) for row in rows[:MOST_ROWS]]
    return [Table(title, header, shown)] if rows else []


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."
