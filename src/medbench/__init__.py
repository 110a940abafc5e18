"""Put claims about clustering algorithms to the test."""

from importlib import import_module
from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    from medbench.api.auditing import Audit, audit
    from medbench.api.clustering import cluster, lower_bound
    from medbench.api.estimator import KMedoids
    from medbench.api.execution import run
    from medbench.api.run_folder import Run, load
    from medbench.bench.judging.growth import Growth, fit_growth
    from medbench.clustering.algorithms.result import Clustering
    from medbench.errors import CodeError, InputError
else:
    # Imported on first use, so that `medbench --help` does not wait for Numba.
    _HOMES = {
        "clustering.algorithms.result": ["Clustering"],
        "bench.judging.growth": ["Growth", "fit_growth"],
        "api.auditing": ["Audit", "audit"],
        "api.clustering": ["cluster", "lower_bound"],
        "api.estimator": ["KMedoids"],
        "api.execution": ["run"],
        "api.run_folder": ["Run", "load"],
        "errors": ["CodeError", "InputError"],
    }

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(f"medbench.{home}"), name))
        raise AttributeError(f"module 'medbench' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
