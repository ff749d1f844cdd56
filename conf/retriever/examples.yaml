# Whole question and SQL pairs, the most similar first.
_target_: harness.runs.examples.ExampleRetriever
path: pkg://examples/cases.jsonl  # a suite, or BIRD's or Spider's training file
databases: null  # where its databases are, if not beside it
k: 4
