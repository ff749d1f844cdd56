# By the trained probability of a fragment in its context.
_target_: harness.stages.retrieve.LearnedRetriever
catalog: pkg://catalog.json
ranker: pkg://ranker.json
k: 3  # fragments for each piece of the graph
k_text: 8  # fragments for a question with no graph
