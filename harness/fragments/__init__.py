"""The fragment catalog and its rankers."""
