"""One file for each kind of contender that can cluster."""
