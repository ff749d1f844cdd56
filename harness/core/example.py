"""A question, and the example that adds its gold answer."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    """All that a stage may know of an example."""

    text: str
    evidence: str = ""
    id: str = ""
    database: str = ""


@dataclass(frozen=True)
class Example:
    question: Question
    gold: tuple[str, ...]
    """Every right query. None at all means that the database cannot answer, and abstaining is right."""
    difficulty: str | None = None
    tags: tuple[str, ...] = ()
    trap: str | None = None
    wrong_sql: str | None = None
    """The tempting wrong query, which the data must tell from the gold."""

    @property
    def id(self) -> str:
        return self.question.id
