"""Template files to requests. Users' and models' text is only ever a variable, never template source."""

from functools import cache, lru_cache
from pathlib import Path

from jinja2 import StrictUndefined, Template, TemplateError, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from harness.core.errors import InputError
from harness.core.files import read_text
from harness.core.reply import Message
from harness.core.schema import Schema
from harness.database.engines.registry import engine
from harness.fragments.team.source import knowledge_of
from harness.intent.compiler.dialects import identifier, table_name
from harness.stages.job import Job

MAX_NOTE = 200
"""The most characters of a cell value that a prompt shows."""


def read_hints(path: Path | None) -> str:
    return _read(path).strip() if path else ""


def context(template: Path, schema: Schema, hints: str = "") -> str:
    """Render the first message of every request on this schema."""
    return _context(_template(template), template, schema, hints)


def messages(template: Path, job: Job, **variables: object) -> tuple[Message, ...]:
    variables |= {"question": job.question, "schema": job.schema, "engine": engine(job.schema.dialect).title}
    variables |= {"values": job.values, "today": job.today, "team_fragments": _team_fragments(job)}
    return Message("system", job.context), Message("user", render(template, variables))


def _team_fragments(job: Job) -> list[str]:
    knowledge, question = knowledge_of(job.authority), job.question
    text = f"{question.text} {question.evidence}"
    return knowledge.for_question(text, job.schema, job.graph) if knowledge else []


def render(template: Path, variables: dict[str, object]) -> str:
    return _render(_template(template), template, variables)


@lru_cache(maxsize=256)
def _context(template: Template, path: Path, schema: Schema, hints: str) -> str:
    known = engine(schema.dialect)
    variables = {"schema": schema, "engine": known.title, "engine_note": known.prompt_note, "hints": hints}
    return _render(template, path, variables)


def _render(template: Template, path: Path, variables: dict[str, object]) -> str:
    try:
        return template.render(variables).strip()
    except Exception as error:  # A template's expressions can fail in any way that Python's can.
        raise InputError(f"{error}. This prompt can use: {', '.join(variables)}.", path) from error


def _template(path: Path) -> Template:
    try:
        return _compile(_read(path))
    except TemplateError as error:
        raise InputError(f"{error}. Fix the template.", path, getattr(error, "lineno", None)) from error


def _read(path: Path) -> str:
    return _read_version(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=64)
def _read_version(path: Path, _modified: int) -> str:
    return read_text(path)


@cache
def _compile(source: str) -> Template:
    # Sandboxed, since a published run brings its own prompts.
    jinja = ImmutableSandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True)
    jinja.filters.update(line=_line, prose=_prose, name=_name, table=_table, literal=_literal)
    return jinja.from_string(source)


def _line(text: str) -> str:
    return _prose(text)[:MAX_NOTE]


def _prose(text: str) -> str:
    return " ".join(text.split())


@pass_context
def _name(variables: Context, name: str) -> str:
    return identifier(name, variables["schema"].dialect)


@pass_context
def _table(variables: Context, name: str) -> str:
    table = variables["schema"].table(name)
    return table_name(table, variables["schema"].dialect) if table else _name(variables, name)


def _literal(value: str | int | float) -> str:
    """A model copies it into its query, so its spaces stay as they are."""
    if not isinstance(value, str):
        return str(value)
    return "'" + " ".join(value.splitlines())[:MAX_NOTE].replace("'", "''") + "'"
