# @package _global_
# A control for seeing training data: whole question and SQL pairs.
defaults:
  - override /parser: none
  - override /retriever: examples
  - override /assembler: model
