"""Decides which field of an entry holds its question, which its gold SQL, and so on."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace

from harness.core.errors import InputError, did_you_mean
from harness.datasets.files.record import Record, field_name

ID_FIELDS = ("id", "question_id")
DATABASE_FIELDS = ("db_id", "db_name", "database")
QUESTION_FIELDS = (
    "question", "nl_question", "user_question", "question_text", "nl_query", "nlq", "nl", "utterance",
    "natural_language", "prompt", "nl_prompt", "sql_prompt", "input", "text",
)  # fmt: skip
PLAIN_SQL_FIELDS = ("query", "sql")
"""In this order, since Spider has a parse tree under `sql`."""
GOLD_FIELDS = (
    "ref_sql", "gold_sql", "gold_query", "gold", "golden_sql", "golden_query", "reference_sql",
    "reference_query", "expected_sql", "expected_query", "ground_truth_sql", "gt_sql", "target_sql",
    "correct_sql", "true_sql",
)  # fmt: skip

_STARTS_AS_SQL = re.compile(r"\s*(?:select\s|with\s.+\sas\s*\()", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Fields:
    """The name of the field that plays each role. A role left empty is found among the usual names."""

    id: str | None = None
    question: str | None = None
    evidence: str | None = None
    sql: str | None = None
    database: str | None = None

    @classmethod
    def parse(cls, options: Iterable[str]) -> "Fields":
        """Read the values of `--field ROLE=NAME`.

        >>> Fields.parse(["question=SpiderSynQuestion"]).question
        'SpiderSynQuestion'
        """
        chosen = {role: name for role, _, name in (option.partition("=") for option in options)}
        for role, name in chosen.items():
            if role not in vars(cls()) or not name:
                raise InputError(f"--field takes ROLE=NAME, where ROLE is one of {', '.join(vars(cls()))}.")
        return cls(**chosen)

    def check(self, records: list[Record]) -> None:
        """Refuse a chosen name that no entry has."""
        for role, name in asdict(self).items():
            if name and not any(field_name(name) in record.fields for record in records):
                listed = records[0].spell(records[0].fields)
                raise InputError(
                    f"no entry has {name!r} for its {role}. Choose from {listed}.", records[0].path
                )

    def resolve(self, record: Record) -> "Fields":
        """The fields of one record. A role that none of them plays stays empty."""
        chosen = Fields(*(name and field_name(name) for name in vars(self).values()))
        questions = [chosen.question] if chosen.question else _question_fields(record, chosen.sql)
        question = _only(questions, "question", record)
        return replace(
            chosen,
            id=chosen.id or record.find(*ID_FIELDS),
            question=question,
            evidence=chosen.evidence or record.find("evidence", "instructions"),
            sql=chosen.sql or _only(_gold_fields(record, question), "sql", record),
            database=chosen.database or record.find(*DATABASE_FIELDS),
        )


def how_to_choose(role: str) -> str:
    return f"dataset.fields.{role}=NAME (--field {role}=NAME)"


def possible_gold_field(record: Record, question: str | None) -> str | None:
    """A field under no usual name that may hold the gold: its name is close to one, or its text is SQL."""
    for name, value in record.fields.items():
        if name not in (question, "wrong_sql", "query_category", *PLAIN_SQL_FIELDS, *GOLD_FIELDS) and (
            did_you_mean(name, ["ref_sql"]) or (isinstance(value, str) and _STARTS_AS_SQL.match(value))
        ):
            return name
    return None


def _question_fields(record: Record, chosen_sql: str | None) -> list[str]:
    if "question" in record.fields:
        return ["question"]
    names = [name for name in record.fields if name in QUESTION_FIELDS or name.endswith("question")]
    # Where another field holds the SQL, `query` is what the user asked.
    if not names and "query" in record.fields and (chosen_sql or record.find(*GOLD_FIELDS, "sql")):
        is_sql = chosen_sql == "query" or _STARTS_AS_SQL.match(record.text("query"))
        return [] if is_sql else ["query"]
    return names


def _gold_fields(record: Record, question: str | None) -> list[str]:
    if "ref_sql" in record.fields:
        return ["ref_sql"]
    plain = record.find(*(name for name in (*PLAIN_SQL_FIELDS, "sql_query") if name != question))
    return [name for name in record.fields if name == plain or name in GOLD_FIELDS]


def _only(names: list[str], role: str, record: Record) -> str | None:
    if len(names) > 1:
        what = "gold SQL" if role == "sql" else role
        raise record.error(
            f"several fields may hold the {what}: {record.spell(names)}. Choose with {how_to_choose(role)}."
        )
    return next(iter(names), None)
