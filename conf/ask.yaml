# `ask`: an arm as `run` measures it, with the caution that a real database calls for.
defaults:
  - config
  - _self_
  - override reviewer: model

only_if_confident: true
repair:
  attempts: 3
  deadline_s: 120
