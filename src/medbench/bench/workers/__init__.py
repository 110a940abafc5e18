"""The plan, the supervised worker, and local and Dask execution."""
