"""The authority: the only way to a database."""
