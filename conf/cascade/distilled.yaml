defaults:
  - /parser@parser: distilled
  - /retriever@retriever: learned
  - /assembler@assembler: compiler
  - _self_

only_if_confident: true
