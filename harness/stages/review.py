"""A model's check of a draft against its question."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from harness.core.reply import Request
from harness.models.extract import without_reasoning
from harness.models.protocol import Model, traits
from harness.stages.job import Job
from harness.stages.prompts import messages

REVIEW_SCHEMA = {
    "type": "object",
    "properties": {"correct": {"type": "boolean"}, "problem": {"type": "string"}},
    "required": ["correct", "problem"],
    "additionalProperties": False,
}


@dataclass(frozen=True)
class Review:
    correct: bool
    problem: str | None = None


@dataclass(frozen=True)
class ModelReviewer:
    """Only a stated objection stops a draft: a reply that is no review says nothing against it."""

    model: Model
    prompt: Path

    async def __call__(self, job: Job, sql: str) -> str | None:
        if traits(self.model).replays:
            return None
        request = Request(messages(self.prompt, job, sql=sql), REVIEW_SCHEMA, sample=job.sample)
        text = without_reasoning((await job.ask(self.model, request)).text) or ""
        try:
            review = msgspec.json.decode(text[text.find("{") : text.rfind("}") + 1], type=Review)
        except msgspec.DecodeError:
            return None
        return None if review.correct else review.problem or "The query does not answer the question."
