# By BM25, over a fragment's template, contexts and cue words.
_target_: harness.stages.retrieve.LexicalRetriever
catalog: pkg://catalog.json
k: 3  # fragments for each piece of the graph
k_text: 8  # fragments for a question with no graph
