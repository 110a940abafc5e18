"""Supervised worker processes, and the executors that give them trials here or on Dask."""
