"""BIRD, Spider, golden suites and prediction files."""
