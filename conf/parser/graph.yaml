_target_: harness.stages.parse.GraphParser
model: {}
prompt: pkg://prompts/parse.j2
timeout_s: 120
corrections: 1
