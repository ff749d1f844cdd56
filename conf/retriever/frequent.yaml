# The baseline: the commonest fragments that fit.
_target_: harness.stages.retrieve.CatalogRetriever
catalog: pkg://catalog.json
k: 3  # fragments for each piece of the graph
k_text: 8  # fragments for a question with no graph
