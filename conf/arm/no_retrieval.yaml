# @package _global_
# A model's graph, with no fragments.
defaults:
  - override /parser: graph
  - override /retriever: none
  - override /assembler: model
