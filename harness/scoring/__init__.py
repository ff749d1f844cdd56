"""Comparators, the gold audit, failure attribution and statistics."""
