"""The table of built-in algorithms. It imports no kernel, so reading it is quick."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from numbers import Integral, Real

from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.kernels.metrics import METRICS
from medbench.errors import InputError, unknown

TRUE_METRICS = tuple(name for name, metric in METRICS.items() if metric.is_true)
INITS = ("random", "k-means++", "build", "park-jun")
LOOP = ("init", "max_iter")
Options = Mapping[str, object]


@dataclass(frozen=True)
class Algorithm:
    module: str
    summary: str
    options: tuple[str, ...] = LOOP  # with "matrix" among them, it stores one unless told not to
    metrics: tuple[str, ...] = tuple(METRICS)
    solver_limit: int | None = None  # the largest n, for one that calls HiGHS
    is_on_matrix: bool = False  # it always stores one

    @cached_property
    def solve(self) -> Callable[..., Clustering]:
        return import_module(f"medbench.clustering.algorithms.{self.module}").solve

    def stores_matrix(self, options: Options) -> bool:
        return self.is_on_matrix or bool("matrix" in self.options and options.get("matrix", True))


ALGORITHMS = {
    "kmeans": Algorithm("kmeans", "assign and average", metrics=("euclidean",)),
    "pam": Algorithm("pam", "BUILD, then the best of all swaps", (*LOOP, "matrix", "swap")),
    "clara": Algorithm("clara", "PAM on five small samples", (*LOOP, "samples")),
    "park-jun": Algorithm("park_jun", "assign and take medoids", (*LOOP, "matrix")),
    "fasterpam": Algorithm("fasterpam", "any improving swap, at once", (*LOOP, "matrix")),
    "trimed": Algorithm("trimed", "Park–Jun's loop with elimination", metrics=TRUE_METRICS),
    "k-center": Algorithm("k_center", "farthest-first traversal", ()),
    "exact": Algorithm(
        "exact", "the integer program", ("time_limit",), solver_limit=10_000, is_on_matrix=True
    ),
    "lp-rounding": Algorithm("lp_rounding", "round the relaxation", (), TRUE_METRICS, 500),
    "pam-textbook": Algorithm("pam_textbook", "every swap, costed from scratch", is_on_matrix=True),
    "onebatch-pam": Algorithm("onebatch_pam", "FasterPAM on one sample", (*LOOP, "batch_size")),
}


def _from(least: int) -> tuple[Callable[[object], bool], str]:
    return lambda v: isinstance(v, Integral) and int(v) >= least, f"a whole number from {least}"


_RULES: dict[str, tuple[Callable[[object], bool], str]] = {
    "init": (lambda v: not isinstance(v, str) or v in INITS, f"one of {', '.join(INITS)}"),
    "max_iter": _from(0),
    "samples": _from(1),
    "batch_size": _from(1),
    "matrix": (lambda v: v in (None, True, False), "true or false"),
    "swap": (lambda v: v in ("all", "cluster"), "all or cluster"),
    "time_limit": (lambda v: isinstance(v, Real) and float(v) > 0, "a positive number of seconds"),
}


def look_up(name: str, metric: str, options: Options) -> Algorithm:
    """The algorithm, once it is known to accept this metric and these options."""
    if name not in ALGORITHMS:
        raise unknown("algorithm", name, ALGORITHMS)
    if metric not in METRICS:
        raise unknown("metric", metric, METRICS)
    algorithm = ALGORITHMS[name]
    if metric not in algorithm.metrics:
        needs = "a true metric" if algorithm.metrics == TRUE_METRICS else "points and the metric"
        raise InputError(f"{name} needs {needs} ({', '.join(algorithm.metrics)}), not {metric}")
    for option, value in options.items():
        if option not in algorithm.options:
            raise unknown(f"{name} option", option, algorithm.options)
        allowed, rule = _RULES[option]
        if not allowed(value):
            raise InputError(f"{name}: {option} must be {rule}, not {value!r}")
    return algorithm
