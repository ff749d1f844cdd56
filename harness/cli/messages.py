"""The library's notes and progress, on stderr: one live line on a terminal, plain lines when piped."""

import logging
import shutil
import sys
from time import monotonic

TERMINAL_INTERVAL_S, PIPED_INTERVAL_S = 0.1, 15.0


class Messages(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._shown_at = monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        transient, terminal = getattr(record, "transient", False), sys.stderr.isatty()
        if transient and monotonic() - self._shown_at < (
            TERMINAL_INTERVAL_S if terminal else PIPED_INTERVAL_S
        ):
            return
        self._shown_at = monotonic()
        text = ("Warning: " if record.levelno == logging.WARNING else "") + self.format(record)
        if terminal and transient:
            sys.stderr.write(f"\r\x1b[K{text[: shutil.get_terminal_size().columns - 1]}")
        else:
            sys.stderr.write(("\r\x1b[K" if terminal else "") + text + "\n")
        sys.stderr.flush()


def show_messages() -> None:
    logger = logging.getLogger("harness")
    logger.handlers, logger.propagate = [Messages()], False
    logger.setLevel(logging.INFO)
