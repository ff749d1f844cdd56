"""BM25 and embedding indexes, for tables and fragments alike."""
