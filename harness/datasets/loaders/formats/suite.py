"""Golden suites: a user's own cases, and the question files of Defog's sql-eval."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from unicodedata import normalize

from harness.core.example import Example, Gold, NoGold
from harness.database.lexer import ANY_SQL
from harness.datasets.files.record import Record
from harness.datasets.files.sqltext import plain_spaces
from harness.datasets.loaders import defog
from harness.datasets.loaders.expectations import (
    ROWS_FIELDS,
    expected_rows,
    metric_options,
    warn_if_ambiguous,
)
from harness.datasets.loaders.fields import GOLD_FIELDS, Fields
from harness.datasets.loaders.loader import Loader

UNANSWERABLE = "unanswerable"
SUITE_FILES = ("cases.jsonl", "cases.csv")
SUITE_ONLY_FIELDS = ("ref_sql", *ROWS_FIELDS)
"""A file with one of these is a suite, whatever else it has."""
_OPTIONAL_FIELDS = (
    "trap", "wrong_sql", "tags", "evidence", "difficulty", "database", "options", "optional_columns",
    "expected_rows", "expected_columns",
)  # fmt: skip

_log = logging.getLogger(__name__)


class SuiteLoader(Loader):
    metric = "business"
    gold_field = "ref_sql"
    benchmark = False
    question_files = SUITE_FILES

    def check(self, records: Sequence[Record]) -> None:
        _warn_of_misspelt_fields(records)
        _warn_of_split_traps(records)
        for record in records:
            warn_if_ambiguous(record)
        if both := next((r for r in records if r.fields.get("expected_rows") and r.queries("ref_sql")), None):
            _log.warning("%s", both.error("'expected_rows' is ignored beside 'ref_sql'. Keep one of them."))

    def withholds_gold(self, record: Record, fields: Fields) -> bool:
        return not record.text("trap") and self.gold(record, fields, "") is None

    def example(self, record: Record, fields: Fields, id: str, need_gold: bool) -> Example:
        example = super().example(record, fields, id, need_gold)
        if defog.is_defog(record) and example.queries and defog.is_apology(example.queries[0]):
            # Its instructions ask for the apology, where our prompts ask for an abstention.
            question = replace(example.question, evidence="")
            example = replace(example, question=question, gold=NoGold.UNANSWERABLE, trap=UNANSWERABLE)
        wrong_sql = example.wrong_sql and plain_spaces(example.wrong_sql)
        return replace(example, wrong_sql=wrong_sql, options=metric_options(record))

    def gold(self, record: Record, fields: Fields, id: str) -> Gold | None:
        if isinstance(written := super().gold(record, fields, id), tuple):
            return written
        is_labelled = UNANSWERABLE in (record.text("trap").lower(), *record.items("tags"))
        return expected_rows(record) or (NoGold.UNANSWERABLE if is_labelled else written)

    def queries(self, record: Record, fields: Fields) -> tuple[str, ...]:
        texts = map(plain_spaces, record.queries(fields.sql))
        written = (query for text in texts for query in ANY_SQL.statements(text))
        return tuple(dict.fromkeys(query for sql in written for query in defog.expand_choices(sql, record)))

    def blank_gold(self, record: Record, fields: Fields) -> Gold:
        """An empty cell alone may be an oversight, so a case needs a trap to count as unanswerable."""
        if fields.sql not in record.fields:
            return super().blank_gold(record, fields)
        name, advice = record.spell([fields.sql]), f"Write the query, or set the trap to {UNANSWERABLE!r}."
        if not record.text("trap"):
            raise record.error(f"{name} is empty. {advice}")
        _log.warning("%s", record.error(f"{name} is empty, so the case counts as unanswerable. {advice}"))
        return NoGold.UNANSWERABLE


def _warn_of_misspelt_fields(records: Sequence[Record]) -> None:
    """Users may add fields of their own, so a misspelt optional field would otherwise go unnoticed."""
    first_uses = {name: record for record in reversed(records) for name in record.fields}
    for name, record in first_uses.items():
        if name in (*_OPTIONAL_FIELDS, *GOLD_FIELDS, *ROWS_FIELDS):
            continue
        absent = (known for known in _OPTIONAL_FIELDS if known not in record.fields)
        if close := get_close_matches(name, absent, n=1, cutoff=0.75):
            _log.warning("%s", record.error(f"{name!r} is ignored. Did you mean {close[0]!r}?"))


def _warn_of_split_traps(records: Sequence[Record]) -> None:
    """A case under a second spelling of its trap would escape `gate --protect`."""
    first_spellings: dict[str, str] = {}
    for record in records:
        trap = record.text("trap").lower()
        first = first_spellings.setdefault(re.sub(r"[\W_]", "", normalize("NFKC", trap)), trap)
        if first != trap:
            message = f"the trap {trap!r} counts apart from {first!r}. Spell them alike."
            _log.warning("%s", record.error(message))


LOADER = SuiteLoader
