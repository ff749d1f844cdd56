# @package _global_
# A model's graph, fragments for each of its pieces, and a model to assemble them.
defaults:
  - override /parser: graph
  - override /retriever: learned
  - override /assembler: model
