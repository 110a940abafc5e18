"""One trial: its time, memory, instructions and score."""
