"""Between a graph's candidates (`table`, `table.column`) and the schema's records."""

from collections.abc import Iterator

from harness.core.schema import Column, Schema, Table


def find_column(candidate: str, schema: Schema) -> tuple[Table, Column] | None:
    """What a `table.column` candidate names, in any letter case. Either name may hold dots of its own."""
    dot = candidate.find(".")
    while dot >= 0:
        table = schema.table(candidate[:dot])
        if table and (column := table.column(candidate[dot + 1 :])):
            return table, column
        dot = candidate.find(".", dot + 1)
    return None


def column_names(schema: Schema) -> Iterator[str]:
    return (f"{table.name}.{column.name}" for table in schema.tables for column in table.columns)
