# @package _global_
# As full, with the compiler in place of the second model call.
defaults:
  - override /parser: graph
  - override /retriever: learned
  - override /assembler: compiler
