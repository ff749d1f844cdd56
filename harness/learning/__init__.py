"""Training and measuring the catalog, rankers and parser."""
