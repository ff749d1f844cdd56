_target_: harness.stages.assemble.ModelAssembler
model: {}
prompt: pkg://prompts/assemble.j2
