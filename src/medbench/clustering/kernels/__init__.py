"""Numba's plumbing: rows, distances, vector lanes and threads."""
