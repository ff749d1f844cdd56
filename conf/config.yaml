defaults:
  - _self_
  - dataset: demo
  - model: local
  - route: rules
  - link: hybrid
  - parser: none
  - retriever: none
  - assembler: model
  - reviewer: none
  - cascade: none
  - scorer: default
  - executor: local
  - spending: default
  - tracking: default
  - arm: direct
  - experiment: null

prompt: pkg://prompts/context.j2
hints: null
only_if_confident: false
repair:
  attempts: 2
  deadline_s: 600
limits:
  timeout_s: 30
  max_rows: 100000

repeats: 1
fresh: false
output_dir: outputs
