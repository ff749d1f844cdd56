"""`model=replay`: someone's predictions in place of a model."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from harness.core.errors import InputError
from harness.core.reply import Reply, Request
from harness.datasets.dataset import Dataset
from harness.datasets.predictions import read_predictions
from harness.models.extract import CANNOT_ANSWER


@dataclass(frozen=True)
class Replay:
    path: Path
    name: str = "replay"
    _predictions: dict[str, str | None] = field(default_factory=dict, init=False, compare=False, repr=False)

    cacheable: ClassVar[bool] = False
    replays: ClassVar[bool] = True

    def bind(self, dataset: Dataset) -> None:
        self._predictions.update(read_predictions(self.path, dataset))

    async def __call__(self, request: Request) -> Reply:
        """Tokens and cost are unknown. A blank prediction is an abstention; a missing one is no answer."""
        if not self._predictions:
            raise InputError("model=replay answers a dataset's questions by id. Use it with `run`.")
        if request.question_id not in self._predictions:
            return Reply("")
        return Reply(self._predictions[request.question_id] or CANNOT_ANSWER)
