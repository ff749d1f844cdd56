"""Cells as JSON values."""

import math
from datetime import date, time
from decimal import Decimal
from typing import Any


def to_json(cell: object) -> Any:
    r"""A value that any JSON encoder takes. What a JSON number would round or lose becomes text.

    >>> [to_json(cell) for cell in (Decimal("1.50"), float("inf"), b"\xff", date(2024, 2, 29))]
    [1.5, 'Infinity', '\\xff', '2024-02-29']
    """
    match cell:
        case None | int() | str():
            return cell
        case float():
            return cell if math.isfinite(cell) else str(Decimal(cell))
        case Decimal():
            return _number(cell)
        case bytes() | bytearray() | memoryview():
            return f"\\x{cell.hex()}"
        case date() | time():
            return cell.isoformat()
        case list() | tuple():
            return [to_json(item) for item in cell]
        case dict():
            return {str(to_json(key)): to_json(value) for key, value in cell.items()}
    return str(cell)


def _number(cell: Decimal) -> int | float | str:
    if not cell.is_finite():
        return str(cell)
    if cell.as_tuple().exponent == 0 and cell.copy_abs() < 2**63:
        return int(cell)
    return float(cell) if Decimal(repr(float(cell))) == cell else str(cell)
