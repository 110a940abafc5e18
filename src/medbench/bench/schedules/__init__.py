"""Which trial comes next: one schedule for listed sizes, and one for automatic sizes."""
