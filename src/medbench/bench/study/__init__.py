"""What to measure and what is claimed, as validated data."""
