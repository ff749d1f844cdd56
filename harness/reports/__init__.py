"""Comparisons, the gate, the inspector and MLflow, all derived from traces."""
