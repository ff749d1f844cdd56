arm: distilled
route:
  _target_: harness.RuleRouter
link:
  _target_: harness.HybridLinker
  max_tables: 30
  values: true
  embeddings: true
  matches: 8
  max_columns: null
  max_description: null
prompt: pkg://prompts/context.j2
hints: null
parser:
  _target_: harness.DistilledParser
  weights: pkg://parser.safetensors
  calibration: pkg://parser-calibration.json
  synonyms: pkg://parser-synonyms.json
  ranker: pkg://ranker.json
  threshold: null
  beam: 8
  timeout_s: 1.0
retriever:
  _target_: harness.LearnedRetriever
  catalog: pkg://catalog.json
  k: 3
  k_text: 8
  ranker: pkg://ranker.json
assembler:
  _target_: harness.Compiler
  values: 2000
  keep_ties: null
reviewer: null
only_if_confident: false
repair:
  _target_: harness.Repair
  attempts: 2
  deadline_s: 600.0
solver:
  _target_: harness.OwnStages
cascade: null
dataset:
  _target_: harness.DatasetSource
  path: dev.json
  databases: spider_test_suite
  engine: sqlite
  skip_missing: true
  limit: null
  evidence: true
  seed: 0
  metric: null
  name: spider
  format: spider
  fields:
    _target_: harness.Fields
    id: null
    question: null
    evidence: null
    sql: null
    database: null
scorer:
  _target_: harness.Scorer
  metric: null
  timeout_s: 30.0
  gold_timeout_s: 120.0
  max_result_mb: 128
  tolerance: 1.0e-06
  max_gap: 0.005
  replace_value: false
  ruinous_ratio: null
limits:
  _target_: harness.Limits
  timeout_s: 30.0
  max_rows: 100000
  max_bytes: 67108864
  max_memory_mb: 2048
  max_cost: null
policy:
  _target_: harness.Policy
  allow_tables: []
  deny_tables: []
  allow_columns: []
  deny_columns: []
  quoted_strings: false
  allow_functions: []
  sample_columns: []
  personal_columns: []
spending:
  _target_: harness.Spending
  second_chances: 2
repeats: 1
