"""Speed, measured beside each peer in one run."""
