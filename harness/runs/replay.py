"""`model=replay`: someone's predictions in place of a model."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from harness.core.errors import InputError
from harness.core.reply import Reply, Request
from harness.models.extract import CANNOT_ANSWER

Samples = Sequence[str | None]

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Replay:
    path: Path
    name: str = "replay"
    _predictions: dict[str, Samples] = field(default_factory=dict, init=False, compare=False, repr=False)
    _reused: set[str] = field(default_factory=set, init=False, compare=False, repr=False)

    cacheable: ClassVar[bool] = False
    replays: ClassVar[bool] = True

    def load(self, predictions: Mapping[str, Samples]) -> None:
        """Take the samples of each question, by its id."""
        self._predictions.update(predictions)

    async def __call__(self, request: Request) -> Reply:
        """Give the question's prediction. A blank one is an abstention, and a missing one is no answer."""
        if not self._predictions:
            raise InputError("model=replay answers a dataset's questions by id. Use it with `run`.")
        if not (samples := self._predictions.get(request.question_id)):
            return Reply("")
        if request.sample >= len(samples):
            if not self._reused:
                _log.warning(
                    "%s has fewer samples than the run draws (%d for %r), so they are used again. Votes, "
                    "pass@k and spreads then count copies. Lower solver.samples or repeats.",
                    self.path,
                    len(samples),
                    request.question_id,
                )
            self._reused.add(request.question_id)
        return Reply(samples[request.sample % len(samples)] or CANNOT_ANSWER)
