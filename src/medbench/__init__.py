"""Put claims about clustering algorithms to the test."""

# Imported on first use, so that `medbench --help` does not wait for Numba.
lazy from medbench.api.auditing import Audit, audit
lazy from medbench.api.clustering import cluster, lower_bound
lazy from medbench.api.estimator import KMedoids
lazy from medbench.api.execution import run
lazy from medbench.api.run_folder import Run, load
lazy from medbench.bench.judging.growth import Growth, fit_growth
lazy from medbench.clustering.algorithms.result import Clustering
lazy from medbench.errors import CodeError, InputError

__version__ = "0.3.0"
__all__ = [
    "Audit",
    "Clustering",
    "CodeError",
    "Growth",
    "InputError",
    "KMedoids",
    "Run",
    "audit",
    "cluster",
    "fit_growth",
    "load",
    "lower_bound",
    "run",
]
