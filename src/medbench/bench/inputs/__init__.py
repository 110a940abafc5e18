"""The problem behind `--input`: any callable or command, on inputs from the user's own maker."""
