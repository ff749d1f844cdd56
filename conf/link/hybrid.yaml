_target_: harness.stages.link.HybridLinker
max_tables: 30  # a schema of this size or less is passed whole
values: true  # false keeps sample cells out of every prompt
embeddings: true  # false links by words alone, with no model to download
