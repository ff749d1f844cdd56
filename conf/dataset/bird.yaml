# BIRD's dev, Mini-Dev or train questions, as JSON or JSON Lines.
_target_: harness.datasets.source.DatasetSource
name: bird
metric: bird
path: ???
databases: null  # a folder of databases, or one URL; by default dev_databases/ or train_databases/
engine: sqlite  # what a seed.sql is built in: sqlite or duckdb
skip_missing: false  # leave out, and count, examples whose database is absent
limit: null  # a seeded sample of this many examples
seed: 0
evidence: true
