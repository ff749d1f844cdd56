# @package _global_
# A control for the second call: a plan in prose.
defaults:
  - override /parser: plan
  - override /retriever: none
  - override /assembler: model
