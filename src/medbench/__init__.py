"""Put claims about clustering algorithms to the test."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"
__all__ = [
    "Audit",
    "Clustering",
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
    from medbench.algorithms.clustering import Clustering
    from medbench.analysis.growth import Growth, fit_growth
    from medbench.api.auditing import Audit, audit
    from medbench.api.clustering import cluster, lower_bound
    from medbench.api.estimator import KMedoids
    from medbench.api.running import run
    from medbench.api.runs import Run, load
    from medbench.errors import InputError
else:
    # Imported on first use, so that `medbench --help` does not wait for Numba.
    _HOMES = {
        "algorithms.clustering": ["Clustering"],
        "analysis.growth": ["Growth", "fit_growth"],
        "api.auditing": ["Audit", "audit"],
        "api.clustering": ["cluster", "lower_bound"],
        "api.estimator": ["KMedoids"],
        "api.running": ["run"],
        "api.runs": ["Run", "load"],
        "errors": ["InputError"],
    }

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(f"medbench.{home}"), name))
        raise AttributeError(f"module 'medbench' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
