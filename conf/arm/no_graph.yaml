# @package _global_
# Fragments found by the question's text, with no graph.
defaults:
  - override /parser: none
  - override /retriever: learned
  - override /assembler: model
