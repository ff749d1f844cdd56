defaults:
  - default
  - _self_

metric: bird
