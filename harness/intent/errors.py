"""What lifting and compiling cannot do."""

from harness.core.errors import HarnessError


class Unliftable(HarnessError):
    """The query is invalid, or says something that the contract cannot."""


class Uncompilable(HarnessError):
    """The graph and its fragments make no query."""


class Misfit(Uncompilable):
    """One fragment cannot take this piece's children. Another may."""


class Allowance:
    """Bounds work that nesting can make exponential, such as a CTE that is read twice by each of many."""

    def __init__(self, steps: int, error: HarnessError) -> None:
        self._left, self._error = steps, error

    def spend(self, steps: int = 1) -> None:
        self._left -= steps
        if self._left < 0:
            raise self._error
