# The shipped golden suite: 48 questions about a small shop.
_target_: harness.datasets.source.DatasetSource
name: demo
metric: suite
path: pkg://demo/cases.jsonl
databases: null  # one database file or URL in place of seed.sql
engine: sqlite  # what a seed.sql is built in: sqlite or duckdb
skip_missing: false  # leave out, and count, examples whose database is absent
limit: null  # a seeded sample of this many examples
seed: 0
evidence: true
