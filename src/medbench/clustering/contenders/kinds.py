"""The runner for each kind of contender, by the key that a study uses."""

from medbench.clustering.contenders.builtin import BuiltinRunner
from medbench.clustering.contenders.command import CommandRunner
from medbench.clustering.contenders.estimator import EstimatorRunner
from medbench.clustering.contenders.function import FunctionRunner
from medbench.clustering.contenders.runner import ClusteringRunner

RUNNERS: dict[str, type[ClusteringRunner]] = {
    "builtin": BuiltinRunner,
    "command": CommandRunner,
    "estimator": EstimatorRunner,
    "function": FunctionRunner,
}
