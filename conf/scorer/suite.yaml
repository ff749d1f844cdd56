defaults:
  - default
  - _self_

metric: suite
