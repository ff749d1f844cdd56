_target_: harness.stages.review.ModelReviewer
model: {}
prompt: pkg://prompts/review.j2
