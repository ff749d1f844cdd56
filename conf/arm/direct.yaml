# @package _global_
# One model call, from the question and the schema.
defaults:
  - override /parser: none
  - override /retriever: none
  - override /assembler: model
