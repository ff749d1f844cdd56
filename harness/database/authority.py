"""The only way to a database."""

import re
import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from harness.core.errors import DatabaseUnavailable
from harness.core.result import Result
from harness.core.schema import Descriptions, Dialect, Schema, Table
from harness.database import cost
from harness.database.catalog import Catalog, profile_of
from harness.database.engines.profile import Relation
from harness.database.guard import lists
from harness.database.guard.access import Access
from harness.database.guard.refusal import Refusal
from harness.database.location import locate
from harness.database.settings import Limits, Policy
from harness.database.workers import execution

if TYPE_CHECKING:
    from harness.database.sampling import Sampler

DEFAULT_LIMITS, NO_POLICY = Limits(), Policy()
LIVE_CATALOG_S = 60
"""How long a server's catalog is kept at most. A file's is read again whenever the file changes."""
CELLS_S = 3600
"""How long samples, and the indexes of cell values, are kept at most."""
QUOTED_NAME = re.compile(r'(?:"[^"]*")+|(?:`[^`]*`)+|\[[^]]*]')
SUGGESTIONS = re.compile(r"\s*(?:Candidate (?!functions)|Did you mean|Hint:).*")


class DatabaseAuthority:
    """Guards, runs and records queries on one database. Thread-safe; it opens nothing until it is used."""

    def __init__(
        self,
        db: str | Path,
        limits: Limits = DEFAULT_LIMITS,
        policy: Policy = NO_POLICY,
        descriptions: Descriptions | None = None,
        audit_log: Path | None = None,
        trusted_sql: Sequence[str] = (),
        annotate: Callable[[Schema], Schema] | None = None,
    ) -> None:
        """Set up access to a database.

        Any query may call the functions that `trusted_sql` calls, which is meant for a suite's gold queries.
        `annotate` adds outside knowledge to the visible schema: descriptions, keys, labels, personal columns.
        """
        self.location, self.limits, self.policy, self.audit_log = locate(db), limits, policy, audit_log
        self._descriptions, self._trusted_sql, self.annotate = descriptions or {}, trusted_sql, annotate
        self._created = self._cells_since = time.monotonic()
        self._access: tuple[object, Access] | None = None
        self._schema_lock, self._samples_lock = threading.Lock(), threading.Lock()
        self._schema: tuple[Access, Schema, dict[str, Relation]] | None = None
        self._sampled: tuple[Schema, Schema] | None = None
        self._values: dict[tuple[str, int, bool], Mapping[str, Sequence[Any]]] = {}

    def annotated(self, annotate: Callable[[Schema], Schema]) -> "DatabaseAuthority":
        """Make an authority with the same database and settings, and another `annotate`."""
        other = copy(self)
        other.annotate, other._schema, other._sampled, other._values = annotate, None, None, {}
        other._schema_lock, other._samples_lock = threading.Lock(), threading.Lock()
        return other

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close its connections now, not in a few seconds. The authority can still be used."""
        self.location.release()

    @property
    def dialect(self) -> Dialect:
        return self.location.dialect

    @property
    def live(self) -> bool:
        return self.location.live

    def validate(self, sql: str, tables: Collection[str] | None = None) -> Result:
        """Give the guard's decision. `tables` narrows the policy to the tables that were linked."""
        return self.record("validate", self._check(sql, tables)[0])

    def execute(
        self, sql: str, tables: Collection[str] | None = None, limits: Limits | None = None
    ) -> Result:
        limits = limits or self.limits
        result, body = self._check(sql, tables)
        notes = result.notes
        if result.ok and limits.max_cost is not None:
            result = self._check_cost(body, limits, limits.max_cost)
        if result.ok:
            (result,) = execution.run(self.location, [body], limits)
        if result.code == "sql_error" and result.reason and self.policy.restricts:
            result = replace(result, reason=SUGGESTIONS.sub("", result.reason))  # They name hidden columns.
        return self.record("execute", replace(result, sql=sql, notes=notes))

    def execute_unguarded(
        self, queries: Sequence[str], limits: Limits | None = None, text_errors: str = "backslashreplace"
    ) -> list[Result]:
        """Run queries on one snapshot, in the engine's sandbox and under the limits, but with no guard."""
        results = execution.run(self.location, queries, limits or self.limits, text_errors)
        return [self.record("execute_unguarded", result) for result in results]

    def estimate(self, sql: str) -> float | None:
        """Give the planned cost (see `cost`), or None for a query that the guard or the engine rejects."""
        result, body = self._check(sql, None)
        return cost.explain(self.location, body, self.limits)[1] if result.ok else None

    def schema(self, samples: bool = True) -> Schema:
        """Give what the policy lets be read. It stays one object for an hour, unless a definition changes."""
        plain, relations = self._plain_schema()
        if not samples:
            return plain
        with self._samples_lock:
            if self._sampled is None or self._sampled[0] is not plain:
                tables = self._sampler().with_samples({relations[t.name]: t for t in plain.tables})
                self._sampled = plain, replace(plain, tables=tables)
            return self._sampled[1]

    def table(self, name: str, samples: bool = True) -> Table | None:
        """Give one table of the schema, sampling only that one. The name may be quoted or qualified."""
        schema, relations = self._plain_schema()
        bare = QUOTED_NAME.sub(lambda part: part[0][1:-1].replace(part[0][-1] * 2, part[0][-1]), name)
        labels = (
            label for label, r in relations.items() if f"{r.namespace}.{r.name}".lower() == bare.lower()
        )
        table = schema.table(name) or schema.table(bare) or schema.table(next(labels, name))
        if table is None or not samples:
            return table
        return self._sampler().with_samples({relations[table.name]: table})[0]

    def table_notes(self, name: str) -> tuple[str, ...]:
        """Give the notes that a result would carry if it read this table of the schema."""
        return _notes(self._current(), [self._plain_schema()[1][name]])

    def values(self, table: str, limit: int, personal: bool = False) -> Mapping[str, Sequence[Any]]:
        """Give up to `limit` distinct values of each column that may be read.

        Secret and personal cells are left out, unless `personal` is set by code that sends them nowhere.
        """
        schema, relations = self._plain_schema()
        if (found := schema.table(table)) is None:
            return {}
        known = self._values
        if (key := (found.name, limit, personal)) not in known:
            known[key] = self._sampler().distinct_values(relations[found.name], found, limit, personal)
        return known[key]

    def identity(self) -> str:
        """Hash a file's content, or a live database's schema."""
        from harness.database import identity

        return identity.of_schema(self._current().catalog) if self.live else identity.of_file(self.location)

    def engine_version(self) -> str:
        return execution.read_catalog(self.location, profile_of(self.location).version)[0][0]

    def warnings(self) -> list[str]:
        """List what whoever set this up should know. These name hidden things, so no model may see them."""
        access = self._current()
        found = [
            f"{entry!r} in an allow or deny list matches nothing. Check its spelling."
            for entry in lists.unmatched(self.policy, access.catalog)
        ]
        found += dict.fromkeys([*access.omissions(), *(self._schema[1].warnings if self._schema else ())])
        if query := access.catalog.profile.can_write:
            ((role, power),) = execution.read_catalog(self.location, query)
            if power:
                found.append(f"The role {role!r} {power}. Connect as a role that has only SELECT grants.")
        return found

    def record(self, action: str, result: Result, subject: str | None = None) -> Result:
        """Add a decision to the audit log, if there is one."""
        if self.audit_log:
            from harness.database import audit

            audit.append(Path(self.audit_log), self.location, action, result, subject)
        return result

    def _check(self, sql: str, tables: Collection[str] | None) -> tuple[Result, str]:
        """Give the guard's decision, and the text to run, which is never sqlglot's rewriting of it."""
        from harness.database.guard import checks  # It imports sqlglot, which scoring never needs.

        try:
            text = checks.check_text(sql, self.dialect)
            known = self._access
            try:
                relations = checks.check_names(text, access := self._current(), tables)
            except Refusal as refusal:
                if not (self.live and refusal.code.startswith("unknown_") and known and known[1] is access):
                    raise
                # The name may be newer than our catalog.
                relations = checks.check_names(text, access := self._read_catalog(), tables)
                self._access = known[0], access
            return Result("ok", sql, notes=_notes(access, relations)), text.body
        except Refusal as refusal:
            return Result("refused", sql, reason=refusal.reason, code=refusal.code), ""
        except DatabaseUnavailable as error:
            return Result("error", sql, reason=str(error), code="connection"), ""

    def _check_cost(self, body: str, limits: Limits, ceiling: float) -> Result:
        plan, planned = cost.explain(self.location, body, limits)
        if planned is not None and planned > ceiling:
            reason = f"The plan costs {planned:,.0f}, over the limit of {ceiling:,.0f}. {execution.DO_LESS}"
            return Result("refused", reason=reason, code="too_costly")
        return plan

    def _current(self) -> Access:
        version: object = self.location.stamp()
        if self.live:
            # Under a list, a view that was just redefined or a column just added must not slip through.
            revision = self.policy.restricts and profile_of(self.location).revision
            age = (time.monotonic() - self._created) // LIVE_CATALOG_S
            version = age, revision and execution.read_catalog(self.location, revision)
        if (known := self._access) is None or known[0] != version:
            known = self._access = version, self._read_catalog()
        return known[1]

    def _read_catalog(self) -> Access:
        return Access(Catalog(self.location), self.policy, self._trusted_sql)

    def _sampler(self) -> "Sampler":
        from harness.database.sampling import Sampler  # Its patterns take a while to compile.

        return Sampler(self.location, self.policy)

    def _plain_schema(self) -> tuple[Schema, dict[str, Relation]]:
        with self._schema_lock:
            access = self._current()
            if time.monotonic() - self._cells_since > CELLS_S:
                self._schema, self._cells_since = None, time.monotonic()
            if self._schema is None or self._schema[0] is not access:
                schema, relations = access.schema()
                schema = replace(schema, tables=tuple(map(self._with_descriptions, schema.tables)))
                schema = self.annotate(schema) if self.annotate else schema
                unchanged = self._schema[1] if self._schema and self._schema[1] == schema else None
                if not (unchanged and self.live):
                    self._values = {}
                self._schema = access, unchanged or schema, relations
            return self._schema[1:]

    def _with_descriptions(self, table: Table) -> Table:
        if not (prose := self._descriptions.get(table.name.lower())):
            return table
        columns = (replace(c, description=prose.get(c.name.lower()) or c.description) for c in table.columns)
        return replace(table, columns=tuple(columns))


def _notes(access: Access, relations: Sequence[Relation]) -> tuple[str, ...]:
    secured = dict.fromkeys(r.label for r in relations if r in access.catalog.row_security)
    return tuple(
        f"Row security applies to {label}: it shows only the rows that this role may see."
        for label in secured
    )
