"""Runs the five tools on one database."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import date
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ValidationError

from harness.core.errors import DatabaseUnavailable, HarnessError, ModelUnavailable, did_you_mean
from harness.core.result import Result
from harness.core.schema import Column, Table
from harness.database.authority import DatabaseAuthority
from harness.database.cells import to_json
from harness.database.settings import MAX_REPLY_BYTES
from harness.search.tools import replies, sizes
from harness.search.tools.definitions import TOOLS

if TYPE_CHECKING:
    from harness.search.tables import Match

INSTRUCTIONS = (
    "Read-only access to one {engine} database. Find tables with search_schema or list_tables, read their "
    "columns with describe_table, then run one SELECT in {engine}'s dialect with execute_sql. "
    "A refusal says what to change."
)
FEW_TABLES = 30
"""An agent can list this many and may never search, so no embedding model is loaded until it does."""
MAX_LABELS = 200
ENVELOPE_BYTES = 400
"""Room for a reply's own keys, and for the note that says that it was cut."""

Knowledge = Callable[[str, Sequence[Table]], Sequence[str]]
"""Given a search's text (empty for `describe_table`) and the reply's tables, gives notes to add to it."""


@dataclass(frozen=True)
class ToolReply:
    content: dict[str, Any] = field(default_factory=dict)
    """Plain JSON. It is empty if the call failed."""
    error: str | None = None
    """Why the call failed, in words that a model can act on."""
    result: Result | None = None
    """The guard's or the engine's own outcome, for a query or a failure. Its rows are not cut to size."""

    @property
    def text(self) -> str:
        """What to send to a model."""
        return self.error or sizes.encode(self.content)


class _Failed(Exception):
    def __init__(self, result: Result) -> None:
        self.result = result


class DatabaseTools:
    """The tools of `TOOLS`, over one authority. Thread-safe."""

    def __init__(
        self,
        authority: DatabaseAuthority,
        embeddings: bool = True,
        max_reply_bytes: int = MAX_REPLY_BYTES,
        knowledge: Knowledge = lambda text, tables: (),
        today: bool = False,
    ) -> None:
        """With `today`, `describe_table` also gives the date, so its replies no longer repeat exactly."""
        self._authority, self._embeddings, self._knowledge = authority, embeddings, knowledge
        self._today = today
        self._room = max_reply_bytes - ENVELOPE_BYTES

    @property
    def instructions(self) -> str:
        return INSTRUCTIONS.format(engine=self._authority.location.engine.title)

    def call(self, name: str, arguments: Mapping[str, Any] | str) -> ToolReply:
        """Run a tool. Its arguments may be JSON text. A caller's mistake is an error in the reply."""
        tool = next((tool for tool in TOOLS if tool.name == name), None)
        if tool is None:
            return ToolReply(error=f"There is no tool {name[:80]!r}. Use {', '.join(t.name for t in TOOLS)}.")
        try:
            given = json.loads(arguments or "{}") if isinstance(arguments, str) else arguments
            checked = tool.arguments.model_validate(given)
        except ValidationError as error:
            problems = "; ".join(": ".join([*map(str, e["loc"]), e["msg"]]) for e in error.errors())
            return ToolReply(error=f"Bad arguments for {name}. {problems}.")
        except (ValueError, RecursionError):
            return ToolReply(error=f"The arguments for {name} are not JSON. Send one JSON object.")
        try:
            return getattr(self, f"_{name}")(**dict(checked))
        except _Failed as failure:
            result, authority = failure.result, self._authority
            if (
                result.code == "connection"
                and authority.policy.restricts
                and authority.location.engine.runs_on
            ):
                # An import's error quotes cells and names, hidden ones too.
                result = replace(result, reason="The files cannot be read. `sqlharness query` says why.")
            return ToolReply(error=f"{result.status} ({result.code}): {result.reason}", result=result)
        except HarnessError as error:
            return ToolReply(error=str(error))

    def warm_up(self) -> None:
        """Load the index and the model that a search needs. A failure is left for that search to report."""
        with suppress(HarnessError):
            if len(self._authority.schema(samples=False).tables) > FEW_TABLES:
                self._search("table", 1)

    def _list_tables(self, offset: int, limit: int) -> ToolReply:
        with self._recorded("list_tables"):
            tables = self._authority.schema(samples=False).tables
        page = self._page([replies.TableSummary.of(t) for t in tables[offset : offset + limit]], self._room)
        end = offset + len(page)
        following = end if end < len(tables) else None
        return _reply(replies.TableList(tables=page, total=len(tables), next_offset=following))

    def _describe_table(self, table: str, offset: int) -> ToolReply:
        with self._recorded("describe_table", table):
            schema = self._authority.schema(samples=False)
            if (found := self._authority.table(table)) is None:
                hint = did_you_mean(table, schema.names) or " Try search_schema."
                reason = f"There is no table {table!r}.{hint}"
                raise _Failed(Result("refused", reason=reason, code="unknown_table"))
            notes = [*self._authority.table_notes(found.name), *self._knowledge("", [found])]
        notes += [f"Today is {date.today()}."] if self._today else []
        referring = (t.name for t in schema.tables if any(k.table == found.name for k in t.foreign_keys))
        reply = replies.TableDescription.of(
            found,
            columns=[],
            primary_key=found.primary_key,
            foreign_keys=found.foreign_keys,
            referenced_by=sizes.first_that_fit(referring, self._room // 4),
            notes=notes,
        )
        columns = list(map(_described, found.columns[offset:]))
        reply.columns = self._page(columns, self._room - sizes.size(_plain(reply)))
        if (end := offset + len(reply.columns)) < len(found.columns):
            reply.notes.append(
                f"Cut after column {end} of {len(found.columns)}. Ask again with offset={end}."
            )
        return _reply(reply)

    def _search_schema(self, query: str, limit: int) -> ToolReply:
        with self._recorded("search_schema", query):
            matches, schema = self._search(query, limit), self._authority.schema(samples=False)
        found = {table: match.columns for match in matches if (table := schema.table(match.table))}
        notes = sizes.first_that_fit(self._knowledge(query, list(found)), self._room // 2)
        tables = [replies.TableMatch.of(table, matching_columns=names) for table, names in found.items()]
        return _reply(replies.Matches(tables=self._page(tables, self._room - sizes.size(notes)), notes=notes))

    def _validate_sql(self, sql: str) -> ToolReply:
        if (result := self._authority.validate(sql)).status == "error":
            raise _Failed(result)
        return _reply(replies.Validation(valid=result.ok, code=result.code, reason=result.reason), result)

    def _execute_sql(self, sql: str, max_rows: int | None) -> ToolReply:
        limits = self._authority.limits
        if max_rows:
            limits = replace(limits, max_rows=min(max_rows, limits.max_rows or max_rows))
        if not (result := self._authority.execute(sql, limits=limits)).ok:
            raise _Failed(result)
        notes = list(result.notes)
        room = max(0, self._room - sizes.size([result.columns, notes]))
        rows = sizes.first_that_fit((sizes.exact(to_json(row)) for row in result.rows), room)
        if cut := len(rows) < len(result.rows):
            share = room // len(result.columns) - 1
            rows = rows or [[sizes.shortened(cell, share) for cell in to_json(result.rows[0])]]
            notes.append(
                f"Cut to {len(rows):,} of {len(result.rows):,}{'+' if result.truncated else ''} rows to fit "
                "the reply; a cell that ends in … is cut too. Select fewer columns, filter or aggregate."
            )
        truncated = cut or result.truncated
        reply = _reply(
            replies.Rows(columns=result.columns, rows=rows, truncated=truncated, notes=notes), result
        )
        if sizes.size(reply.content) > self._room + ENVELOPE_BYTES:
            error = f"A row of {len(result.columns):,} columns does not fit the reply. Select fewer columns."
            return ToolReply(error=error, result=result)
        return reply

    def _page(self, items: list[Any], room: int) -> list[Any]:
        """Take the items that fit, and always the first, so that paging moves on."""
        return items[: max(1, len(sizes.first_that_fit(map(_plain, items), room)))]

    def _search(self, query: str, limit: int) -> "list[Match]":
        from harness.search.tables import table_index

        try:
            return table_index(self._authority, embeddings=self._embeddings).search(query, limit)
        except ModelUnavailable:  # Offline, with no cached model: words alone still find most tables.
            self._embeddings = False
            return table_index(self._authority, embeddings=False).search(query, limit)

    @contextmanager
    def _recorded(self, action: str, subject: str | None = None) -> Iterator[None]:
        """Write the block's outcome to the audit log."""
        try:
            yield
        except DatabaseUnavailable as error:
            outcome = Result("error", reason=str(error), code="connection")
        except _Failed as failure:
            outcome = failure.result
        else:
            outcome = Result("ok")
        if not self._authority.record(action, outcome, subject).ok:
            raise _Failed(outcome)


def _described(column: Column) -> replies.ColumnDescription:
    shown = column if len(column.labels) <= MAX_LABELS else replace(column, labels=())
    return replies.ColumnDescription.model_validate(vars(shown))


def _plain(record: BaseModel) -> dict[str, Any]:
    return record.model_dump(exclude_defaults=True)


def _reply(reply: replies.Reply, result: Result | None = None) -> ToolReply:
    return ToolReply(sizes.exact(_plain(reply)), result=result)
