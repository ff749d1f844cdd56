"""Allowances for numbers: rounding, percentages, intervals, and numbers written as text."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from itertools import product
from statistics import median_low

from harness.database.cells import Interval, read_interval
from harness.scoring.metrics.business.question import Demands
from harness.scoring.metrics.business.rows import Halfway
from harness.scoring.metrics.business.rules import Rules
from harness.scoring.metrics.business.table import Column, Reading
from harness.scoring.metrics.tolerance import snap_columns
from harness.scoring.metrics.values import Cells, replaced
from harness.search.text import terms

MOST_DECIMALS = 12
SAMPLED = 1000
LARGEST_RATIO = 10
_DAYS_IN = {"second": 1 / 86_400, "minut": 1 / 1440, "hour": 1 / 24, "day": 1.0, "week": 7.0}
_DAYS_IN |= {"sec": _DAYS_IN["second"], "hr": _DAYS_IN["hour"], "hrs": _DAYS_IN["hour"], "year": 365.25}
_WRITTEN = re.compile(
    r"\s*(?P<sign>[-+]?)[$€£]?\s*(?P<whole>-?(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d{0,17}|0))(?:\.(?P<decimals>\d+))?"
    r"\s?(?P<unit>%|(?:second|minute|hour|day|week)s?)?"
)
_PERCENT_TERMS = frozenset(terms("percent percentage pct perc"))
_FRACTION_TERMS = frozenset(terms("fraction frac"))
_RATIO_TERMS = _PERCENT_TERMS | _FRACTION_TERMS | frozenset(terms("rate share ratio proportion margin"))
_MONEY_TERMS = frozenset(terms("cents dollars usd eur euros gbp pence price"))
_TIMES_100 = re.compile(r"(?<![\d.])100(?:\.0*)?\s*\*|\*\s*100(?:\.0*)?(?![\d.])")


@dataclass(frozen=True)
class Amounts:
    """A column of finite numbers, or of text or intervals read as numbers."""

    column: Column
    values: Cells
    written_decimals: int | None = None
    """For text, the decimals that it shows."""
    unit: str = ""
    """`%`, or a key of `_DAYS_IN`, if the cells themselves say so."""

    @cached_property
    def span(self) -> tuple[float, float]:
        known = [value for value in self.values if value is not None]
        return min(known), max(known)

    @property
    def largest(self) -> float:
        return max(map(abs, self.span))

    @cached_property
    def typical(self) -> float:
        sample = self.values[:: len(self.values) // SAMPLED + 1]
        return median_low([abs(value) for value in sample if value] or [0])

    @property
    def says_percent(self) -> bool:
        return (
            self.unit == "%"
            or "%" in self.column.name * self.column.is_labelled
            or self._is_named(_PERCENT_TERMS)
        )

    @property
    def says_fraction(self) -> bool:
        return self._is_named(_FRACTION_TERMS)

    @property
    def says_money(self) -> bool:
        return self._is_named(_MONEY_TERMS) and not self._is_named(_RATIO_TERMS - {"rate"})

    @property
    def is_times_100(self) -> bool:
        return bool(_TIMES_100.search(self.column.sql))

    def _is_named(self, wanted: frozenset[str]) -> bool:
        return self.column.is_labelled and not wanted.isdisjoint(self.column.terms)

    @cached_property
    def decimals(self) -> int | None:
        """The decimals to which it was rounded, if there is a sign that it was.

        The cells alone are no such sign: 0.25 may be a quarter, and then 0.2513 is another number.
        """
        if self.written_decimals is not None:
            return self.written_decimals
        # A large amount may have been rounded to cents in a view, and half a cent of it is immaterial.
        stored = range(float in self.column.types, MOST_DECIMALS)  # 12.0 shows one decimal.
        unseen = stored if self.column.is_stored else [2] * (self.typical >= 50)
        candidates = sorted(self.column.rounded_to or unseen)
        return next((n for n in candidates if n < MOST_DECIMALS and self._has_only(n)), None)

    def _has_only(self, decimals: int) -> bool:
        steps = 10.0**decimals
        return all(
            abs(math.remainder(v * steps, 1)) < 1e-7 + abs(v) * steps * 1e-15 for v in self.values if v
        )


def read_amounts(column: Column) -> Amounts | None:
    if column.is_numeric:
        amounts = Amounts(column, column.cells)
        return amounts if amounts.largest < 1e100 else None
    if column.types and column.types <= {timedelta, Interval}:
        return Amounts(column, list(map(_days, column.cells)), unit="day")
    first = next((cell for cell in column.cells if cell is not None), None)
    if column.types != {str} or not first:
        return None
    if _WRITTEN.fullmatch(first):
        return _written(column)
    if ":" in first and not isinstance(read_interval(first), str):
        lengths: Cells = [cell and read_interval(cell) for cell in column.cells]
        if not any(isinstance(length, str) for length in lengths):
            return Amounts(column, list(map(_days, lengths)), unit="day")
    return None


def _days(cell: timedelta | Interval | None) -> float | None:
    return (
        cell.total_days if isinstance(cell, Interval) else None if cell is None else cell / timedelta(days=1)
    )


def _written(column: Column) -> Amounts | None:
    """Read text such as `$1,234.50`, `16.7%` or `3 days`. A code with leading zeros is no number."""
    numbers, units, decimals = {}, set(), 0
    for text in set(column.cells) - {None}:
        if not (found := _WRITTEN.fullmatch(text)):
            return None
        whole = int(found["whole"].replace(",", ""))
        number = (
            float(f"{found['whole'].replace(',', '')}.{found['decimals']}") if found["decimals"] else whole
        )
        numbers[text] = -number if found["sign"] == "-" else number
        units.add("%" if found["unit"] == "%" else "".join(terms(found["unit"] or "")))
        decimals = max(decimals, len(found["decimals"] or ""))
    if len(units) > 1 or decimals >= MOST_DECIMALS * 2:
        return None
    return Amounts(column, replaced(column.cells, numbers), decimals, units.pop())


def number_readings(
    gold: Amounts, answer: Amounts, rules: Rules, demands: Demands, quick: bool
) -> Iterator[Reading]:
    """With `quick`, a reading is left out if the smallest or largest values are plainly not the same."""
    texts = [one for one in (gold, answer) if one.written_decimals is not None and one.unit not in _DAYS_IN]
    if texts and not (rules.formatting and (len(texts) == 1 or "%" in (gold.unit, answer.unit))):
        return
    if demands.number_format and gold.written_decimals is not None and answer.written_decimals is None:
        return
    may_round = rules.rounding or (rules.rounding is None and not demands.precision)
    asked = demands.decimals if rules.rounding is None else None
    noise = rules.closeness.widest_gap(gold.largest)

    def gap(factor: float) -> float:
        return max(abs(a - b * factor) for a, b in zip(gold.span, answer.span, strict=True)) if quick else 0

    def may_fit(factor: float) -> bool:
        return gap(factor) <= 0.51 * max(factor, 1) + noise

    for factor, used in _factors(gold, answer, rules, demands, may_fit):
        used += ("formatting",) * bool(texts)
        if gap(factor) <= noise:
            scaled = answer.values if factor == 1 else [value and value * factor for value in answer.values]
            (wanted,), (given,) = snap_columns([gold.values], [scaled], rules.closeness)
            yield Reading(wanted, given, used)
        is_as_asked = asked is not None and asked == answer.decimals
        if is_as_asked or (may_round and _keeps_meaning(answer, gold, rules)):
            yield Reading(*_in_steps(answer, gold, 1 / factor)[::-1], (*used, "rounding"))
        # The gold's author chose its precision.
        is_chosen = bool(gold.decimals) and not gold.column.is_stored
        if may_round and (is_chosen or _keeps_meaning(gold, answer, rules)):
            yield Reading(*_in_steps(gold, answer, factor), (*used, "rounding"))


def _factors(
    gold: Amounts, answer: Amounts, rules: Rules, demands: Demands, may_fit: Callable[[float], bool]
) -> Iterator[tuple[float, tuple[str, ...]]]:
    """What the answer's numbers may be multiplied by to give the gold's, with the allowance for it.

    `may_fit` is asked first, since it is much cheaper than reading the SQL.
    """
    if gold.unit in _DAYS_IN or answer.unit in _DAYS_IN:
        if gold.column.types == answer.column.types != {str}:
            yield 1, ()
        elif rules.intervals:
            units = product(_units(answer, demands, {1.0}), _units(gold, demands, set(_DAYS_IN.values())))
            yield from ((theirs / ours, ("intervals",)) for theirs, ours in units if may_fit(theirs / ours))
        return
    if rules.percent is not False:
        if may_fit(0.01) and (rules.percent or (not demands.fraction and _may_scale(gold, answer, demands))):
            yield 0.01, ("percent",)
        if may_fit(100) and (rules.percent or (not demands.percent and _may_scale(answer, gold, demands))):
            yield 100, ("percent",)
    if may_fit(1) and (answer.unit != "%" or _may_be_percent(gold, demands)):
        yield 1, ()


def _may_be_percent(gold: Amounts, demands: Demands) -> bool:
    """0.17% is not 0.17, and 5,400% is not a revenue of 5,400."""
    is_ratio = demands.ratio or Demands(gold.column.name.replace("_", " ")).ratio
    is_in_range = gold.largest > 1 and (gold.largest <= 100 or is_ratio)
    return is_in_range or gold.says_percent or gold.is_times_100


def _units(amounts: Amounts, demands: Demands, otherwise: set[float]) -> list[float]:
    """The length in days of each unit that a column may be counted in."""
    if amounts.unit in _DAYS_IN:
        return [_DAYS_IN[amounts.unit]]
    named, asked = (
        {_DAYS_IN[t] for t in found if t in _DAYS_IN} for found in (amounts.column.terms, demands.terms)
    )
    named = named if amounts.column.is_labelled else set()
    named = named or {_DAYS_IN[unit] for unit in demands.time_units}
    return sorted(named or (asked | otherwise if len(otherwise) > 1 else asked or otherwise))


def _may_scale(fraction: Amounts, percent: Amounts, demands: Demands) -> bool:
    """Whether one column is a fraction and the other a percentage, which dollars and cents are not."""
    low, high = fraction.largest, percent.largest
    if high <= low or any(one.says_money for one in (fraction, percent)):
        return False
    if fraction.says_percent or fraction.is_times_100 or percent.says_fraction:
        return False
    is_ratio = demands.ratio or not _RATIO_TERMS.isdisjoint(fraction.column.terms | percent.column.terms)
    # A ratio can pass 1, as growth does. But one that is already under 1 may not be divided again.
    is_percent = (percent.is_times_100 and low <= LARGEST_RATIO) or 1 < high <= 100
    return percent.says_percent or (is_ratio and is_percent)


def _keeps_meaning(coarse: Amounts, fine: Amounts, rules: Rules) -> bool:
    """Whether a column was rounded, and still has two significant digits and tells its rows apart."""
    if coarse.decimals is None:
        return False
    step = 10.0**-coarse.decimals
    if rules.rounding or (coarse.decimals >= 2 and coarse.typical >= 4.5 * step):
        return True
    is_flattened = coarse.decimals == 0 and coarse.span[0] == coarse.span[1] and fine.span[0] != fine.span[1]
    return coarse.typical >= 9.5 * step and not is_flattened


def _in_steps(coarse: Amounts, fine: Amounts, factor: float) -> tuple[Cells, Cells]:
    """Both columns in units of the coarse one's last decimal. `factor` converts the fine one first."""
    steps = 10 ** (coarse.decimals or 0)
    factor *= steps
    return (
        [value and round(value * steps) for value in coarse.values],
        [value and _nearest(value * factor) for value in fine.values],
    )


def _nearest(number: float) -> int | Halfway:
    return Halfway(math.floor(number)) if abs(number % 1 - 0.5) < 1e-6 else round(number)
