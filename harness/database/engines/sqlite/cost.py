"""A query's cost in SQLite: the rows that its full scans visit."""

from harness.core.result import Result
from harness.database.location import Location
from harness.database.workers.execution import CATALOG_LIMITS, read_catalog, run

EXPLAIN = "EXPLAIN"


def plan_cost(plan: Result, location: Location) -> float:
    """SQLite reports no cost, so multiply the sizes of the full scans that nest in its bytecode."""
    program = plan.rows
    pages = {cursor: page for _, opcode, cursor, page, *_ in program if opcode in ("OpenRead", "ReopenIdx")}
    sizes = _table_sizes(location, set(pages.values()))
    total = 1.0
    blocks = [(len(program), 1.0)]  # Where each open block ends, and how often its body runs.
    for address, opcode, cursor, end, *_ in program:
        blocks = [block for block in blocks if block[0] > address]
        if opcode == "Once":
            blocks.append((end, 1.0))
        elif opcode in ("Rewind", "Last") and cursor in pages and end > address:
            blocks.append((end, blocks[-1][1] * sizes.get(pages[cursor], 1)))
            total += blocks[-1][1]
    return total


def _table_sizes(location: Location, pages: set[int]) -> dict[int, int]:
    """Count the rows, by the root page of a table or of its index."""
    listed = ", ".join(map(str, pages))
    tables = read_catalog(
        location, f"SELECT rootpage, tbl_name FROM sqlite_master WHERE rootpage IN ({listed})"
    )
    queries = [f"SELECT count(*) FROM {location.engine.quote(name)}" for _, name in tables]
    counts = run(location, queries, CATALOG_LIMITS)
    return {
        page: max(1, count.rows[0][0]) for (page, _), count in zip(tables, counts, strict=True) if count.ok
    }
