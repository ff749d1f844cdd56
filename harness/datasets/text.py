"""The limit on one text in a user's file."""

MAX_FIELD_CHARACTERS = 100_000
"""For a question, its evidence or a query."""
