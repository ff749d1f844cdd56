# @package _global_
# One draft and no correction, as published single-call baselines are scored.
repair:
  attempts: 1
