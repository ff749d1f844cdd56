"""Reads what a question demands of its answer's form: an order, a precision, a unit, or nothing more."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from harness.scoring.metrics.clauses import Clauses, SortKey
from harness.search.text import terms


def _cue(pattern: str) -> re.Pattern[str]:
    """In these patterns white space is only layout, and `_` stands for the space between two words."""
    return re.compile(pattern.replace("_", r"\s+"), re.IGNORECASE | re.VERBOSE)


_END = r"""(?: \w{2,}est | most | least | best | worst | top | bottom | first | last | recent | early | late
    | (?:high|low|small|new|old)(?:er)? | big(?:ger)? | larger? | earlier | later | (?:max|min)(?:imum)?
    | cheap | expensive | short | long | slow | fast )"""
_WORD = r"(?:[\s-][\w$]+)"
_ORDER = _cue(
    rf"""\b(?:
      sort(?!s?_of\b)\w* | rank\w* | arrang\w+ | leaderboard | league_table | ordered_list
    | (?:asc|desc)(?:ending(?:ly)?)? | by_order_of | (?<=,\s)(?:ordering|listed)_by
    | alphabeti\w+ | chronolog\w+ | lexicograph\w+ | a\s*(?:\W|to)\s*z | z\s*(?:\W|to)\s*a
    | (?:in|de)creasing(?:ly|_order|_by) | by_(?:in|de)creasing
    # Not the orders of a shop, as in "revenue per order by region" and "items in order 7".
    | (?<!per\s) (?<!each\s) (?<!average\s) (?<!\ban\s) (?<!first\s) (?<!last\s)
      (?<!were\s) (?<!\bwas\s) (?<!been\s) (?<!units\s) (?<!quantity\s) order(?:ed)?_
      (?: by(?!_(?:customer|user|client)s\b) | (?:them|these|those|it|the{_WORD}{{1,3}})_by | from_{_END} )
    | in{_WORD}{{0,3}}_(?<!\ban\s) (?<!each\s) (?<!\bone\s) (?<!same\s) (?<!single\s) (?:order|sequence)
      (?!_(?:to\b|\#?\d|value|volume|count|total|amount|revenue|items?\b))
    # "highest to lowest", "newest first", "starting with the oldest", "from the largest down"
    | {_END}{_WORD}{{0,3}}[\s-](?:to|through)[\s-](?:the_)?{_END}
    | (?:{_END}{_WORD}{{0,4}}|(?<=\w),[^,]*)_
      (?:first|last|(?:on|up)_top|at_the_(?:top|bottom|end)(?:_of_the_list)?)
      (?=\s*(?:[^\w\s]|$|(?:and(?!_last)|then|with|please)\b))
    | (?:\w{{2,}}est|most_recent)_first(?=_(?:for|in|so|by|within)\b)
    | (?:start|begin)\w*_(?:with|from|at)_(?:the_|our_)?{_END}
    | from_(?:the_)?{_END}{_WORD}?_(?:down|up|on)(?:wards?)?
    | orden(?:ad|ar)\w* | ordinat\w+ | tri[ée]e?s?_par | classée?s?_par | reihenfolge | (?:auf|ab)steigend\w*
    )\b"""
)
# "Order channels by revenue" is a command, and "Order value by channel" is not.
_COMMAND = _cue(
    r"(?:^|[.?!]\s)\s*order_(?!(?:total|count|value|volume|item|line|amount|number|size|date|detail)s\b)"
    r"(?:(?:all|our)_)?(?:\w+[^\Wsu]s|staff|people)_by\b"
)
_CALENDAR = _cue(r"\b(?:jan\w*_(?:to|through)_dec\w* | mon\w*_(?:to|through)_sun\w*)")
_CALENDAR_TERMS = frozenset(terms("month monthly day daily weekday"))
_ANY_ORDER = _cue(
    r"""(?: (?:^|[^\w\s]|\bin\s)\s*any | \bno_particular )_order\b(?!_(?:by|from|in|of)\b)
    | \border_(?:doesn.?t|does_not)_matter"""
)
_BY = _cue(r"\bby_([^.?;]+)")
_FURTHER_KEYS = _cue(r"\b(?:then|tie[sd]?|tiebreak\w*|within|alphabeti\w+|a\s*(?:\W|to)\s*z|secondar\w+)\b")
_PRECISION = _cue(
    r"""\b(?: decimal_(?:place|point|digit)s? | (?:\d|one|two|three|four|no)[\s-]?(?:decimals?|d\.?p)
    | nearest(?!_to\b) | (?:un)?rounded | rounding | round_(?:it|them|to|off) | not_round | exact | precise
    | full_precision | to_the_(?:cent|penny) | whole_(?:number|dollar)s? )\b | n't_round"""
)
_DECIMALS = _cue(
    r"""\b(?: (?P<count>\d|one|two|three|four|no)[\s-]?(?:decimals?|d\.?p)
    | (?:nearest|whole|to_the)_(?P<unit>cent|penny|tenth|hundredth|whole|integer|number|dollar|euro)s? )\b"""
)
_DECIMALS_IN = {"one": 1, "tenth": 1, "two": 2, "cent": 2, "penny": 2, "hundredth": 2, "three": 3, "four": 4}
_PERCENT = _cue(
    r"(?<!\d)(?<!\d\s)(?:%|\bper\s?cent(?:ages?)?\b|\bpct\b) | \b0\s*(?:\W|to|and)\s*100\b | \bout_of_100\b"
)
_FRACTION = _cue(
    r"""\bfractions?\b | \b0(?:\.0)?\s*(?:[^\w.]|to|and)\s*1(?:\.0)?\b
    | \bas_(?:an?_)?(?:decimal|proportion|ratio)"""
)
_NOT_PERCENT = _cue(r"\b(?:not|than|instead_of)_(?:as_|in_)?(?:an?_)?(?:%|per\s?cent)")
_NOT_FRACTION = _cue(r"\b(?:not|than|instead_of)_(?:as_)?(?:an?_)?(?:fraction|decimal)")
_RATIO = _cue(
    r"""\b(?: rates? | shares? | ratios? | (?:pro)?portions? | fractions? | per\s?cent\w* | pct | margins?
    | growth | mix | conversion | retention | churn | attrition | utili[sz]ation | adoption | coverage
    | penetration | occupancy | uptime | likel\w+ | probabilit\w+ | chances? | ctr | roi
    | how_often | what_part | how_much_of )\b | %"""
)
_IN_MONEY = _cue(r"\b(?:in|many)_(?:\w+_)?(?:dollars|cents|usd|euros?|eur|pounds|pence|gbp)\b")
_FIELD = r"(?:id|name|number|count|total|amount|figure|value|e-?mail|title|date|code|column)s?"
_NOTHING_ELSE = _cue(
    rf"""\b(?:just|only)_(?!one_(?!number|figure|value|column|total))
      (?:(?:give|show|list|return|need|want|me|the|their|its|a|one)_)*(?:\w+_)?{_FIELD}
      \s*(?:[^\w\s]|$|please)
    | \b{_FIELD}_(?:only|alone)\b | \bnothing_(?:else|more)\b
    | \bno_(?:other|extra|further|additional)_(?:columns|fields)"""
)
_SPELLING = _cue(
    r"""\b(?: (?:upper|lower|title|camel|snake)[\s-]?case\w* | capital\w+ | caps | format\w* | trim\w*
    | spel\w+ | label\w* | blank | null | empty | (?<!\bis\s) (?<!\bare\s) unknown | n/a )\b"""
)
_FORMAT = _cue(r"\bformatted_(?:as|like|with)\b | \bformat_(?:it|them|as)\b")
_TIME_UNIT = _cue(r"(?:^|\b(?:in|many|average|of)_)(second|minute|hour|day|week)s\b")
_COUNT = _cue(r"\b(?:how_many|number_of|count)\b | \#")
_YEAR = _cue(r"\b(?:19|20)\d\d\b | \b(?:this|last|current|previous)_year\b")
_LABEL_TERMS = frozenset(terms("id name title code key label"))


@dataclass(frozen=True)
class Demands:
    """The rules are patterns, nearly all for English. A case's options override them."""

    text: str

    def _has(self, cue: re.Pattern[str]) -> bool:
        return bool(cue.search(self.text))

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms(self.text))

    @cached_property
    def precision(self) -> bool:
        """Whether it says how to round, or not to."""
        return self._has(_PRECISION)

    @cached_property
    def decimals(self) -> int | None:
        """The decimals to which it asks for rounding, as "to 3 dp" or "to the nearest dollar" do."""
        if not self.precision or not (found := _DECIMALS.search(self.text)):
            return None
        word = (found["count"] or found["unit"]).lower()
        return int(word) if word.isdecimal() else _DECIMALS_IN.get(word, 0)

    @cached_property
    def percent(self) -> bool:
        return (self._has(_PERCENT) or self._has(_NOT_FRACTION)) and not self._has(_NOT_PERCENT)

    @cached_property
    def fraction(self) -> bool:
        return (self._has(_FRACTION) or self._has(_NOT_PERCENT)) and not self._has(_NOT_FRACTION)

    @cached_property
    def ratio(self) -> bool:
        """Whether it asks for some kind of ratio, and not for an amount of money such as an hourly rate."""
        return self._has(_RATIO) and not self._has(_IN_MONEY)

    @cached_property
    def count(self) -> bool:
        return self._has(_COUNT)

    @cached_property
    def how_many(self) -> bool:
        """Whether the answer itself is a count, which it is not in "the month with the highest number of"."""
        return self.text.lower().split()[:2] == ["how", "many"]

    @cached_property
    def nothing_else(self) -> bool:
        """Whether it rules out further columns, as "just the names" does."""
        return self._has(_NOTHING_ELSE)

    @cached_property
    def spelling(self) -> bool:
        """Whether it says how text, or a missing value, is to be written."""
        return self._has(_SPELLING)

    @cached_property
    def date_format(self) -> bool:
        """Whether it gives a pattern such as YYYY-MM."""
        return "yyyy" in self.text.lower()

    @cached_property
    def number_format(self) -> bool:
        """Whether it says how a number is to be written."""
        return self._has(_FORMAT) and not self.date_format

    @cached_property
    def time_units(self) -> list[str]:
        """The stems of the units that it asks for, as "how many days" does and "per week" does not."""
        return terms(" ".join(_TIME_UNIT.findall(self.text)))

    @cached_property
    def years(self) -> frozenset[int]:
        """The years that it names by number."""
        return frozenset(int(year) for year in _YEAR.findall(self.text) if year.isdecimal())

    @cached_property
    def one_year(self) -> bool:
        """Whether it names a single year, so that a month needs none."""
        return len(set(_YEAR.findall(self.text))) == 1

    def order(self, clauses: Clauses | None, names: Sequence[str]) -> bool:
        """Whether it asks for its rows in some order. `names` are those of the gold's columns."""
        if self._has(_ANY_ORDER):
            return False
        if self._has(_ORDER) or self._has(_COMMAND):
            return True
        # "January to December" orders months. For other rows it only says which dates count.
        if self._has(_CALENDAR) and self.terms & _CALENDAR_TERMS:
            return True
        # "Staff by hire date" asks for an order, where "revenue by region" and "top 5 by revenue" do not.
        if not clauses or not clauses.keys or clauses.paged or re.search(r"(?i)\bgroup\s+by\b", clauses.body):
            return False
        is_breakdown = len(names) > 1 and clauses.keys[0].position(names) == 0
        return not is_breakdown and bool(self._named_after_by() & _key_terms(clauses.keys[0], names))

    def without_tie_breakers(self, clauses: Clauses, names: Sequence[str], labels: Sequence[bool]) -> Clauses:
        """Drop the last sort keys if they only make the gold repeatable: names and ids that nobody asked for.

        `labels` says which of the gold's columns hold text other than dates.
        """
        if self._has(_FURTHER_KEYS) or re.search(r"(?i)\bdistinct\s+on\b", clauses.body):
            return clauses
        keys = list(clauses.keys)
        while len(keys) > 1:
            before, last = (_key_terms(key, names) for key in keys[-2:])
            at = keys[-1].position(names)
            is_label = last & _LABEL_TERMS or (at is not None and labels[at])
            # After `x IS NULL`, or a last name, the next key is part of the same order.
            continues = before & {"null", "case"} or "name" in before & last
            if not is_label or continues or last & self._named_after_by():
                break
            keys.pop()
        return replace(clauses, keys=tuple(keys))

    def _named_after_by(self) -> set[str]:
        return set(terms(" ".join(_BY.findall(self.text))))


def _key_terms(key: SortKey, names: Sequence[str]) -> set[str]:
    at = key.position(names)
    return set(terms(key.expression if at is None else names[at]))
