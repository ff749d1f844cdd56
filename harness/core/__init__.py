"""Records and errors that every other package shares."""
