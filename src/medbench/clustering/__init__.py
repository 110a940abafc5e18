"""The first problem: its algorithms, data, contenders and scores."""
