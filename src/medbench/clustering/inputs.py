"""The instances of one clustering experiment, and how its results are to be scored."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from medbench.bench.measuring.runner import Runner
from medbench.bench.measuring.task import Task
from medbench.bench.measuring.timing import significant
from medbench.bench.problem import FIRST_SIZE, DataFacts, Inputs, seed_of
from medbench.bench.schema import LARGEST, Cell, Direction, Row, Trial
from medbench.clustering.checking import gap_of
from medbench.clustering.contenders.kinds import RUNNERS
from medbench.clustering.datasets.dataset import Dataset
from medbench.clustering.datasets.instance import Source, shared_instance, width
from medbench.clustering.schema import AXES, BOUND_LIMIT
lazy from medbench.clustering.algorithms.dispatch import bound  # it needs Numba

if TYPE_CHECKING:
    from medbench.clustering.study import ClusteringContender

WIDEST = 8192  # any variable but n, with automatic sizes


@dataclass(frozen=True, kw_only=True)
class ClusteringInputs(Inputs):
    source: Source
    identity: str  # what the data is, whatever it is called
    metric: str
    quality: bool
    silhouette: bool
    gap: bool
    is_pictured: bool  # every replicate meets one instance, and the run keeps their labels

    def runner(self, contender: ClusteringContender) -> Runner:
        return RUNNERS[contender.kind](contender, self)

    def seeds(self, study_seed: int, trial: Trial) -> tuple[int, int]:
        """They do not depend on k, so that a sweep of k meets the same points."""
        cell = study_seed, self.identity, trial.at.get("noise"), trial.at.size
        input_seed = seed_of(*cell, 0 if self.is_pictured else trial.replicate)
        return input_seed, seed_of(*cell, trial.replicate, "start")

    def facts(self) -> DataFacts | None:
        if not isinstance(self.source, Dataset):
            return None
        labels = None if self.source.labels is None else Dataset(self.source.labels).digest()
        return DataFacts(values=self.identity, labels=labels, read=self.source.summary)

    def against_reference(self, trial: Trial, row: Row, reference: Callable[[], Row]) -> Row:
        if not self.gap or trial.at.size > BOUND_LIMIT or row.get("cost") is None:
            return {}
        if (bound := reference().get("lower_bound")) is None:
            return {}
        return {"lower_bound": bound, "gap": gap_of(row["cost"], bound)}

    def measure_reference(self, task: Task) -> Row:
        data = shared_instance(self.source, task.at, task.input_seed).data
        return {
            "lower_bound": significant(bound(data, task.at["k"], self.metric, task.threads), 12)
        }

    def first_size(self, at: Cell, direction: Direction) -> int:
        least = max(FIRST_SIZE, 4 * at["k"])
        if direction:
            least = AXES["k"].times_below_size * max(at[name] for name in {"k", *direction} - {"n"})
        return 1 << (least - 1).bit_length()

    def doubling_sizes(self, at: Cell) -> list[int]:
        """Fixed data is halved from its whole size, so that the sizes end on all of it."""
        sizes = super().doubling_sizes(at)
        if not isinstance(self.source, Dataset):
            return sizes
        rows = self.largest("n")
        steps = max(1, sum(size <= rows for size in sizes))
        return sorted({max(at["k"], rows >> step) for step in range(steps)})

    def largest(self, variable: str) -> int:
        if not isinstance(self.source, Dataset):
            return LARGEST if variable == "n" else WIDEST
        most = {"n": len(self.source.values), "d": min(WIDEST, width(self.source))}
        return most.get(variable, WIDEST)

    @property
    def least_held_size(self) -> int:
        """It leaves room for k to grow twentyfold."""
        return 1024

    @property
    def end_of_sizes(self) -> str:
        is_fixed = isinstance(self.source, Dataset)
        return "the data has no more rows" if is_fixed else super().end_of_sizes
