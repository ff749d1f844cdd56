"""`system=command`: a program that is started for each question, with JSON on its standard input."""

import shlex
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from typing import Any, ClassVar

from harness.core.errors import InputError, ModelUnavailable
from harness.models.credentials import public_command, secrets_in_command
from harness.models.process import run_program
from harness.models.systems.base import System
from harness.models.wire import read_json, to_json


@dataclass(frozen=True, kw_only=True)
class CommandSystem(System):
    address_option: ClassVar[str] = "system.command"

    command: str | list[str] = field(compare=False, repr=False)
    """The program and its arguments. No shell is involved, and the question is never part of it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        with suppress(ValueError):
            if self._words():
                return
        raise InputError("system.command is empty or has an unclosed quote. Give one like 'python bot.py'.")

    @property
    def endpoint(self) -> str:
        return public_command(shlex.join(self._words()))

    def stored_options(self) -> dict[str, Any]:
        return super().stored_options() | {"command": self.endpoint}

    def credentials(self) -> list[str]:
        return [*super().credentials(), *secrets_in_command(shlex.join(self._words()))]

    def connect(self) -> AsyncExitStack:
        return AsyncExitStack()

    async def exchange(self, connection: object, payload: dict[str, Any]) -> Any:
        try:
            done = await run_program(self._words(), to_json(payload) + "\n")
        except OSError as error:
            raise ModelUnavailable(
                f"Cannot start {self.endpoint}: {error.strerror}. Check system.command."
            ) from None
        if done.returncode:
            last_words = done.stderr.strip().rpartition("\n")[2] or "it wrote no error"
            raise self.failure(f"exit status {done.returncode}: {last_words}")
        # Programs often log to standard output before they print their answer.
        last_line = done.stdout.strip().rpartition("\n")[2]
        with suppress(ValueError):
            if isinstance(answer := read_json(last_line), dict):
                return answer
        return self.decoded(done.stdout)

    def _words(self) -> list[str]:
        return shlex.split(self.command) if isinstance(self.command, str) else self.command
