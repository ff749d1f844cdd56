"""SQLHarness: reproducible text-to-SQL experiments."""
