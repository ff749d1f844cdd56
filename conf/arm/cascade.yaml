# @package _global_
# The distilled arm where it is confident, and direct for the rest.
defaults:
  - override /cascade: distilled
