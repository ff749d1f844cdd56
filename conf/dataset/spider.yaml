# Spider's dev, test or train questions.
_target_: harness.datasets.source.DatasetSource
name: spider
metric: spider
path: ???
databases: null  # a folder of databases or of test suites; by default database/
engine: sqlite  # what a seed.sql is built in: sqlite or duckdb
skip_missing: false  # leave out, and count, examples whose database is absent
limit: null  # a seeded sample of this many examples
seed: 0
evidence: true
