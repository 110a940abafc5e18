"""A file, as people save it, becomes a table."""
