"""Why the best reading of a question may still mislead.

A doubt never changes which reading is best. It only stops the answer, and not on a benchmark.
"""
