arm: distilled
parser:
  _target_: harness.stages.distilled.DistilledParser
  weights: pkg://parser.safetensors
  calibration: pkg://parser-calibration.json
  ranker: pkg://ranker.json
  threshold: null
  beam: 8
  timeout_s: 1.0
retriever:
  _target_: harness.stages.retrieve.LearnedRetriever
  catalog: pkg://catalog.json
  k: 3
  k_text: 8
  ranker: pkg://ranker.json
assembler:
  _target_: harness.stages.assemble.Compiler
  values: 2000
reviewer: null
only_if_confident: false
route:
  _target_: harness.stages.route.RuleRouter
link:
  _target_: harness.stages.link.HybridLinker
  max_tables: 30
  values: true
  embeddings: true
cascade: null
repair:
  _target_: harness.stages.repair.Repair
  attempts: 2
  deadline_s: 600.0
prompt: pkg://prompts/context.j2
hints: null
dataset:
  _target_: harness.datasets.source.DatasetSource
  path: ../shared/data/spider/dev.json
  databases: null
  engine: sqlite
  skip_missing: true
  limit: null
  evidence: true
  seed: 0
  metric: spider
  name: spider
scorer:
  _target_: harness.scoring.scorer.Scorer
  metric: null
  timeout_s: 30.0
  gold_timeout_s: 120.0
  max_result_mb: 128
  tolerance: 1.0e-06
  max_gap: 0.005
  replace_value: false
  ruinous_ratio: null
limits:
  _target_: harness.database.settings.Limits
  timeout_s: 30.0
  max_rows: 100000
  max_bytes: 67108864
  max_memory_mb: 2048
  max_cost: null
repeats: 1
