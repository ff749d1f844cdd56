"""The only way to a database."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from harness.core.hashing import digest
from harness.core.result import Result
from harness.core.schema import Descriptions, Dialect, Schema
from harness.database import execution, sampling
from harness.database.catalog import Catalog
from harness.database.dialect import queries as catalog_queries
from harness.database.identity import file_identity
from harness.database.location import locate
from harness.database.pool import POOL
from harness.database.settings import Limits, Policy


class DatabaseAuthority:
    def __init__(
        self,
        db: str | Path,
        limits: Limits = Limits(),  # noqa: B008
        policy: Policy = Policy(),  # noqa: B008
        descriptions: Descriptions | None = None,
        audit_log: Path | None = None,
    ) -> None:
        self.location, self.limits, self.policy = locate(db), limits, policy
        self._descriptions = descriptions or {}
        self._schemas: dict[bool, Schema] = {}
        self._values: dict[tuple[str, int], Mapping[str, Sequence[Any]]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        POOL.release(self.location.address)

    @property
    def dialect(self) -> Dialect:
        return self.location.dialect

    @property
    def live(self) -> bool:
        return self.location.live

    def schema(self, samples: bool = True) -> Schema:
        if samples not in self._schemas:
            if samples:
                schema = self.schema(False)
                tables = sampling.with_samples(self.location, schema.tables)
            else:
                catalog = Catalog(self.location)
                schema = catalog.schema(catalog.relations)
                tables = tuple(
                    replace(
                        t,
                        columns=tuple(
                            replace(
                                c,
                                description=self._descriptions.get(t.name.lower(), {}).get(
                                    c.name.lower(), c.description
                                ),
                            )
                            for c in t.columns
                        ),
                    )
                    for t in schema.tables
                )
            self._schemas[samples] = replace(schema, tables=tables)
        return self._schemas[samples]

    def values(self, table: str, limit: int) -> Mapping[str, Sequence[Any]]:
        if (table, limit) not in self._values:
            found = self.schema(False).table(table)
            self._values[table, limit] = (
                sampling.distinct_values(self.location, found, limit) if found else {}
            )
        return self._values[table, limit]

    def validate(self, sql: str, tables: Collection[str] | None = None) -> Result:
        from sqlglot import exp

        from harness.database.parsing import parse_query

        if isinstance(parse_query(sql, self.dialect), exp.Query):
            return Result("ok", sql)
        return Result("refused", sql, reason="Write one SELECT query.", code="not_a_query")

    def execute(
        self, sql: str, tables: Collection[str] | None = None, limits: Limits | None = None
    ) -> Result:
        checked = self.validate(sql, tables)
        return self.execute_unguarded([sql], limits)[0] if checked.ok else checked

    def execute_unguarded(
        self, queries: Sequence[str], limits: Limits | None = None, text_errors: str = "backslashreplace"
    ) -> list[Result]:
        return execution.run(self.location, queries, limits or self.limits, text_errors)

    def identity(self) -> str:
        return digest(self.schema(False).tables) if self.live else file_identity(self.location)

    def engine_version(self) -> str:
        return execution.read_catalog(self.location, catalog_queries(self.dialect).version)[0][0][0]
