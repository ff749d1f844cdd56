"""Write the expressions and conditions of one query, each piece with its chosen fragment."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from harness.core.schema import Schema
from harness.database.engines.spelling import spelling
from harness.intent.compiler.coercion import comparable, constant, fitted, result_type
from harness.intent.compiler.grounding import Values, as_iso_date, grounded
from harness.intent.compiler.templates import Slot, Sql, prepared
from harness.intent.errors import Allowance, Misfit, Uncompilable
from harness.intent.forms import FORMS, kind_of
from harness.intent.frame import Frame, Subquery
from harness.intent.keys import End, Instance
from harness.intent.names import term_end
from harness.intent.tree import Term, term
from harness.intent.vocabulary import OPS, QUERIES, SELECTS

Parts = dict[str, list[Sql]]
Special = Callable[[Slot], Sql | None]
"""Fills the slots that stand for something other than a child's expression."""

_COMPARED: dict[str, tuple[str, ...]] = dict.fromkeys(("eq", "ne", "gt", "ge", "lt", "le"), ("left", "right"))
_COMPARED |= {"between": ("of", "low", "high"), "one_of": ("of", "option")}
_WILDCARDS = re.compile(r"[%_!]")


def without_nulls(query: Term, schema: Schema) -> Term:
    """Filter NULLs out of a subquery: one among the excluded values would make NOT IN exclude every row."""
    if query.op not in SELECTS or "order" in query.children:
        is_correlated = any(part.op == "outer" for part in query.walk())
        first = Term("field", value=1)
        return query if is_correlated else term("select", first, term("not_null", first), [], [], query)
    end = term_end(query["output"], schema)
    table = schema.table(end.instance.table) if end else None
    joins_outer = any(source.op == "left_join" for source in query.all("source"))
    if query["output"].op == "all" or (end and table and end.column in table.primary_key and not joins_outer):
        return query
    present = term("not_null", query["output"])
    if present in query.all("filter"):
        return query
    return replace(query, children=query.children | {"filter": [*query.all("filter"), present]})


@dataclass
class Writing:
    """What all the queries of one candidate share."""

    schema: Schema
    templates: Mapping[str, Sequence[str]]
    """For each piece's node, in the order to try."""
    values: Values | None
    subquery: Callable[[Term, "Writing", Frame | None, bool], Subquery]
    allowance: Allowance
    """Counts characters."""

    def choose(self, item: Term, write: Callable[[str], Sql]) -> Sql:
        """Write a piece with the best template whose slots can take the piece's children."""
        kind = kind_of(item)
        problem = "none was retrieved"
        for template in (FORMS[kind],) if kind in FORMS else self.templates.get(item.id, ()):
            try:
                return write(template)
            except Misfit as misfit:
                problem = str(misfit)
        raise Uncompilable(f"No fragment realizes `{kind}`: {problem}.")

    def rows(self, query: Subquery) -> Sql:
        """Write a query as the operand of IN."""
        if query.simple or spelling(self.schema.dialect).limits_within_in:
            return Sql(query.text)
        return Sql(f"SELECT * FROM ({query.text}) AS listed")

    def fill(self, template: str, parts: Parts, special: Special = lambda slot: None) -> Sql:
        dialect = self.schema.dialect
        live = r"[%_\\]" if spelling(dialect).like_escapes_backslash else "[%_]"
        escaped: list[bool] = []

        def fillers(slot: Slot) -> list[Sql]:
            if found := special(slot):
                return [found]
            if slot.role not in parts:
                raise Misfit(f"the piece has no `{slot.role}`")
            filled = [fitted(sql, slot, dialect) for sql in parts[slot.role]]
            if slot.quoted and " LIKE " in template and re.search(live, filled[0].text):
                escaped.append(True)
                return [Sql(_WILDCARDS.sub(r"!\g<0>", sql.text)) for sql in filled]
            return filled

        sql = prepared(template, dialect).fill(fillers)
        self.allowance.spend(len(sql.text))
        return sql._replace(text=f"{sql.text} ESCAPE '!'") if escaped else sql


@dataclass
class Writer:
    writing: Writing
    frame: Frame
    loose: Callable[[End, Sql], Sql] | None = None
    """Applied to each column outside an aggregate, where the engine is strict about GROUP BY."""

    def write(self, item: Term) -> Sql:
        if item.op in QUERIES:
            subquery = self.writing.subquery(item, self.writing, self.frame, False)
            return Sql(f"({subquery.text})", subquery.types[0] if subquery.types else "")
        if item.op == "absent":
            excluded = without_nulls(item["query"], self.writing.schema)
            item = replace(item, children=item.children | {"query": [excluded]})
        if OPS[item.op].piece:
            parts = self.parts(item)
            sql = self.writing.choose(item, lambda template: self.fill(item, template, parts))
            return sql._replace(type=result_type(item.op, parts))
        return self._leaf(item)

    def fill(self, item: Term, template: str, parts: Parts) -> Sql:
        if template.startswith(("EXCEPT", "LEFT JOIN")):
            raise Misfit("it works only as one of a query's own filters")
        return self.writing.fill(template, parts, self._key)

    def parts(self, item: Term) -> Parts:
        plain = self.loose and OPS[item.op].kind == "aggregation"
        writer = Writer(self.writing, self.frame) if plain else self
        parts = {
            role: [self._rows(item, c) if role == "query" else writer.write(c) for c in children]
            for role, children in item.children.items()
        }
        if item.op in _COMPARED:
            subject, *others = _COMPARED[item.op]
            for role in others:
                parts[role] = [self._against(item, sql, parts[subject][0]) for sql in parts[role]]
            parts[subject] = [comparable(parts[subject][0], parts[others[0]][0], self.writing.schema.dialect)]
        return parts

    def _rows(self, test: Term, query: Term) -> Sql:
        written = self.writing.subquery(query, self.writing, self.frame, False)
        return Sql(written.text) if test.op == "exists" else self.writing.rows(written)

    def _against(self, test: Term, sql: Sql, subject: Sql) -> Sql:
        """Give a value the spelling and type of what it is compared with."""
        tested, dialect = test[_COMPARED[test.op][0]], self.writing.schema.dialect
        if sql.value is not None and tested.op in ("month", "day"):
            return constant(str(sql.value).zfill(2), dialect)
        if isinstance(sql.value, str) and (values := self.writing.values):
            text, end = sql.value, term_end(tested, self.writing.schema)
            if subject.shape == "iso_date":
                text = as_iso_date(text)
            elif end and end.instance.table and test.op in ("eq", "ne", "one_of"):
                text = grounded(text, values(end.instance.table).get(end.column, ()))
            sql = constant(text, dialect)
        return comparable(sql, subject, dialect)

    def _key(self, slot: Slot) -> Sql | None:
        if slot.role != "key":
            return None
        key = self.frame.key()
        # With no primary key, any constant counts every row as well.
        return self.frame.column(key) if key else Sql("1")

    def _leaf(self, item: Term) -> Sql:
        if item.op == "literal" and item.value is not None:
            return constant(item.value, self.writing.schema.dialect)
        if item.op in ("null", "true", "false"):
            return Sql(item.op.upper(), "" if item.op == "null" else "boolean")
        if item.op == "all":
            tables = [Instance(table.candidates[0]) for table in item.all("of")]
            return Sql(f"{self.frame.alias(tables[0])}.*" if tables else "*")
        if item.op == "outer":
            if self.frame.outer is None:
                raise Uncompilable("`outer` stands in a query that nothing encloses.")
            return Writer(self.writing, self.frame.outer).write(item["of"])
        end = term_end(item, self.writing.schema)
        if end is None:
            raise Uncompilable(f"`{item.op}` names no column of the schema.")
        return self.loose(end, self.frame.column(end)) if self.loose else self.frame.column(end)
