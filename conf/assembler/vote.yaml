_target_: harness.stages.assemble.Vote
model: {}
prompt: pkg://prompts/assemble.j2
samples: 5
temperature: 0.7
