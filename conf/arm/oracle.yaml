# @package _global_
# The graph lifted from the gold SQL: the ceiling of this representation.
defaults:
  - _self_
  - override /parser: oracle
  - override /retriever: learned
  - override /assembler: compiler

# A lifted literal already has the gold's spelling.
assembler:
  values: 0
