"""What the MCP tools return. Clients see these classes as the tools' output schemas."""

from typing import Any, Self

from pydantic import BaseModel, Field

from harness.core.result import Result
from harness.core.schema import Column, ForeignKey, Table
from harness.database.cells import to_json


class TableSummary(BaseModel):
    name: str
    is_view: bool
    description: str

    @classmethod
    def of(cls, table: Table, **more: Any) -> Self:
        return cls(name=table.name, is_view=table.is_view, description=table.description, **more)


class TableList(BaseModel):
    tables: list[TableSummary]
    total: int
    next_offset: int | None = Field(description="The `offset` of the next page, if there is one.")


class TableDescription(TableSummary):
    columns: tuple[Column, ...]
    primary_key: tuple[str, ...]
    foreign_keys: tuple[ForeignKey, ...]
    referenced_by: list[str] = Field(description="The tables that have a foreign key to this one.")


class TableMatch(TableSummary):
    matching_columns: list[str]


class Matches(BaseModel):
    tables: list[TableMatch] = Field(description="Best first.")


class Validation(BaseModel):
    valid: bool
    code: str | None
    reason: str | None


class Rows(BaseModel):
    columns: tuple[str, ...]
    rows: list[list[Any]]
    truncated: bool = Field(description="Whether a limit cut the result short.")

    @classmethod
    def of(cls, result: Result) -> Self:
        return cls(columns=result.columns, rows=to_json(result.rows), truncated=result.truncated)
