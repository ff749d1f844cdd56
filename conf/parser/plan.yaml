_target_: harness.stages.parse.PlanParser
model: {}
prompt: pkg://prompts/plan.j2
timeout_s: 120
