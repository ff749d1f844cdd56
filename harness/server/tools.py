"""The MCP server: five read-only tools over one `DatabaseAuthority`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from harness.core.errors import DatabaseUnavailable, HarnessError, ModelUnavailable, did_you_mean
from harness.core.result import Result
from harness.core.schema import ENGINE_NAMES
from harness.database.authority import DatabaseAuthority
from harness.server.replies import (
    Matches,
    Rows,
    TableDescription,
    TableList,
    TableMatch,
    TableSummary,
    Validation,
)
from harness.server.warm import WarmingServer

if TYPE_CHECKING:
    from harness.search.tables import Match

READ_ONLY = ToolAnnotations(
    read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=False
)
INSTRUCTIONS = (
    "Read-only access to one {engine} database. Find tables with search_schema or list_tables, read their "
    "columns with describe_table, then run one SELECT in {engine}'s dialect with execute_sql. "
    "A refusal says what to change."
)
FEW_TABLES = 30
"""An agent can list so many and may never search, so no model is loaded for them until it does."""
Sql = Annotated[str, Field(description="One SELECT query.")]


class Tools:
    def __init__(self, authority: DatabaseAuthority, embeddings: bool) -> None:
        self._authority, self._embeddings = authority, embeddings

    def list_tables(
        self, offset: Annotated[int, Field(ge=0)] = 0, limit: Annotated[int, Field(ge=1, le=5000)] = 200
    ) -> TableList:
        """List the tables and views that may be read, a page at a time."""
        with self._recorded("list_tables"):
            tables, end = self._authority.schema(samples=False).tables, offset + limit
            page = [TableSummary.of(table) for table in tables[offset:end]]
            return TableList(tables=page, total=len(tables), next_offset=end if end < len(tables) else None)

    def describe_table(self, table: Annotated[str, Field(max_length=1000)]) -> TableDescription:
        """Give a table's columns, with their types, comments and sample values, and its keys."""
        with self._recorded("describe_table", table):
            schema = self._authority.schema(samples=False)
            if (found := self._authority.table(table)) is None:
                hint = did_you_mean(table, schema.names) or " Try search_schema."
                refusal = Result(
                    "refused", reason=f"There is no table {table!r}.{hint}", code="unknown_table"
                )
                raise _failure(self._authority.record("describe_table", refusal, table))
            return TableDescription.of(
                found,
                columns=found.columns,
                primary_key=found.primary_key,
                foreign_keys=found.foreign_keys,
                referenced_by=[
                    t.name for t in schema.tables if any(k.table == found.name for k in t.foreign_keys)
                ],
            )

    def search_schema(
        self,
        query: Annotated[
            str, Field(min_length=1, max_length=2000, description="A question, or a few words.")
        ],
        limit: Annotated[int, Field(ge=1, le=100)] = 10,
    ) -> Matches:
        """Find the tables that a question needs, by their names, comments and cell values."""
        with self._recorded("search_schema", query):
            found = self._search(query, limit)
            schema = self._authority.schema(samples=False)
            tables = ((schema.table(match.table), match.columns) for match in found)
            return Matches(tables=[TableMatch.of(t, matching_columns=columns) for t, columns in tables if t])

    def validate_sql(self, sql: Sql) -> Validation:
        """Check a query against the guard without running it."""
        with _as_tool_errors():
            result = self._authority.validate(sql)
        if result.status == "error":
            raise _failure(result)
        return Validation(valid=result.ok, code=result.code, reason=result.reason)

    def execute_sql(
        self,
        sql: Sql,
        max_rows: Annotated[
            int | None, Field(ge=1, description="Fewer rows than the server's limit.")
        ] = None,
    ) -> Rows:
        """Run one read-only query, under the server's limits on time and size."""
        limits = self._authority.limits
        if max_rows:
            limits = replace(limits, max_rows=min(max_rows, limits.max_rows or max_rows))
        with _as_tool_errors():
            result = self._authority.execute(sql, limits=limits)
        if not result.ok:
            raise _failure(result)
        return Rows.of(result)

    def warm_up(self) -> None:
        """Load the index and the model that a search needs. A failure is left for that search to report."""
        with suppress(HarnessError):
            if len(self._authority.schema(samples=False).tables) > FEW_TABLES:
                self._search("table", 1)

    def _search(self, query: str, limit: int) -> "list[Match]":
        from harness.search.tables import table_index

        try:
            return table_index(self._authority, embeddings=self._embeddings).search(query, limit)
        except ModelUnavailable:  # Offline, with no cached model: words alone still find most tables.
            self._embeddings = False
            return table_index(self._authority, embeddings=False).search(query, limit)

    @contextmanager
    def _recorded(self, action: str, subject: str | None = None) -> Iterator[None]:
        with _as_tool_errors():
            try:
                yield
            except DatabaseUnavailable as error:
                failure = Result("error", reason=str(error), code="connection")
                raise _failure(self._authority.record(action, failure, subject)) from None
            self._authority.record(action, Result("ok"), subject)


@contextmanager
def _as_tool_errors() -> Iterator[None]:
    """The SDK hides the text of any other exception from the client."""
    try:
        yield
    except HarnessError as error:
        raise ToolError(str(error)) from None


def _failure(result: Result) -> ToolError:
    return ToolError(f"{result.status} ({result.code}): {result.reason}")


def build_server(authority: DatabaseAuthority, embeddings: bool = True) -> MCPServer:
    instructions = INSTRUCTIONS.format(engine=ENGINE_NAMES[authority.dialect])
    tools = Tools(authority, embeddings)
    server = WarmingServer("sqlharness", tools.warm_up, instructions=instructions, log_level="WARNING")
    for tool in (
        tools.list_tables,
        tools.describe_table,
        tools.search_schema,
        tools.validate_sql,
        tools.execute_sql,
    ):
        server.tool(annotations=READ_ONLY)(tool)
    return server
