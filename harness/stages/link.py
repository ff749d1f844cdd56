"""Link: choose the tables that later stages see."""

from dataclasses import dataclass

from harness.core.errors import InputError
from harness.core.schema import Schema
from harness.stages.job import Job


@dataclass(frozen=True)
class HybridLinker:
    max_tables: int = 30
    values: bool = True
    """Whether sample cells stay in the schema that a model is shown."""
    embeddings: bool = True

    def __post_init__(self) -> None:
        if self.max_tables < 1:
            raise InputError(f"link.max_tables is {self.max_tables}. Set it to 1 or more.")

    async def __call__(self, job: Job) -> Schema:
        schema = job.authority.schema(samples=self.values)
        if len(schema.tables) <= self.max_tables:
            return schema
        # Only a large schema pays for importing the index.
        from harness.search.tables import table_index

        query = f"{job.question.text} {job.question.evidence}".strip()
        names = await job.in_thread(
            lambda: table_index(job.authority, self.embeddings).link(query, self.max_tables)
        )
        return schema.only(names)
