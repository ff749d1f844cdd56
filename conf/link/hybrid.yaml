_target_: harness.stages.link.HybridLinker
max_tables: 30  # a schema of this size or less is passed whole
values: true  # false shows a model no sample or matching cells
embeddings: true  # false links by words alone, with no model to download
matches: 8  # cell values that match the question, also when it misspells them
max_columns: null  # prune the linked tables to their keys and this many other columns
max_description: null  # cut each description to this many characters; 0 leaves them out
