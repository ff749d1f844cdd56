"""Intent graphs: validation, lifting from SQL, and compiling back to it."""
