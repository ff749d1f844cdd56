"""What lifting and compiling cannot do."""

from harness.core.errors import HarnessError


class Unliftable(HarnessError):
    """The query is invalid, or says something that the contract cannot."""


class Uncompilable(HarnessError):
    """The graph and its fragments make no query."""


class Misfit(Uncompilable):
    """One fragment cannot take this piece's children. Another may."""
