# @package _global_
# The small trained parser and the compiler, with no language model.
defaults:
  - override /parser: distilled
  - override /retriever: learned
  - override /assembler: compiler
