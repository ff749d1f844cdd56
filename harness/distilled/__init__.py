"""The small trained parser."""
