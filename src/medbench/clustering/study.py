"""What a study of clustering adds: its data, metric, scores and kinds of contender."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import Discriminator, Field, Tag, create_model, model_validator

from medbench.bench.schema import Schema
from medbench.bench.study.base import Content, Counts, Shares
from medbench.bench.study.contender import Contender
from medbench.bench.study.model import Algorithms, Experiment, Study
from medbench.bench.study.sizing import LISTED
from medbench.clustering.algorithms.catalogue import ALGORITHMS
from medbench.clustering.contenders.kinds import RUNNERS
from medbench.clustering.datasets.data_file import DataFile
from medbench.clustering.datasets.generators import AnyGenerator
from medbench.clustering.kernels.metrics import METRICS
from medbench.clustering.schema import AXES, SCHEMA
from medbench.errors import unknown
from medbench.files import without_paths

MAIN_ALGORITHMS = ["kmeans", "pam", "clara", "park-jun"]


class ClusteringContender(Contender):
    kinds: ClassVar = tuple(RUNNERS)

    k_parameter: str = "n_clusters"
    needs_matrix: bool = False


BUILT_IN = {name: ClusteringContender(kind="builtin", target=name) for name in ALGORITHMS} | {
    f"{name}-matrix-free": ClusteringContender(
        kind="builtin", target=name, options={"matrix": False}
    )
    for name, method in ALGORITHMS.items()
    if "matrix" in method.options
}
_AXIS_KEYS: dict[str, Any] = {
    AXES[name].key: ((Counts if AXES[name].type is int else Shares) | None, None)
    for name in SCHEMA.other_axes("n")
}


class ClusteringExperiment(create_model("Grid", __base__=Experiment, **_AXIS_KEYS)):  # type: ignore[misc]
    data: str = "table5"
    metric: str = "euclidean"
    algorithms: Algorithms = MAIN_ALGORITHMS
    gap: bool = False
    quality: bool = True
    silhouette: bool | None = None  # by default, where the data has no labels or a claim needs it
    picture: str | None = None  # the algorithm to restart many times on one drawn instance

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.metric not in METRICS:
            raise unknown("metric", self.metric, METRICS)
        if self.picture and self.picture not in self.algorithms:
            raise unknown("algorithm", self.picture, self.algorithms)
        if self.picture and self.sizing is not LISTED:
            raise ValueError("picture goes with a list of sizes")
        if not self.quality and (self.gap or self.picture or self.silhouette):
            raise ValueError("gap, silhouette and picture need quality = true")
        return self

    @property
    def usual_sweep(self) -> list[str]:
        return ["k"]

    def replicates_of(self, algorithm: str) -> int:
        return self.replicates if self.picture in (None, algorithm) else 1

    def inputs_text(self) -> str:
        return f"{self.data}, {self.metric}"


def _kind_of_data(value: object) -> str:
    is_file = "file" in value if isinstance(value, dict) else isinstance(value, DataFile)
    return "(file)" if is_file else "(generator)"


Data = Annotated[
    Annotated[DataFile, Tag("(file)")]
    | Annotated[Annotated[AnyGenerator, Discriminator("generator")], Tag("(generator)")],
    Discriminator(_kind_of_data),
]


class ClusteringStudy(Study):
    built_in: ClassVar = BUILT_IN
    inputs_are: ClassVar = "data, labels, metric or seed"
    logged: ClassVar = {  # for a picture
        "labels": list[int],
        "truth": list[int],
        "points": list[Annotated[list[float], Field(min_length=1)]],
    }

    data: dict[str, Data] = {}
    algorithms: Mapping[str, ClusteringContender] = {}
    experiments: Mapping[str, ClusteringExperiment] = Field(min_length=1)

    @property
    def row_schema(self) -> Schema:
        return SCHEMA

    def unused_measures(self) -> list[str]:
        has_gaps = any(experiment.gap for experiment in self.experiments.values())
        return [] if has_gaps else ["lower_bound", "gap"]

    def inputs_identity(self, experiment: str, digests: Mapping[str, object]) -> object:
        name, metric = self.experiments[experiment].data, self.experiments[experiment].metric
        return metric, digests.get(name) or self.data.get(name, name)

    def stored(self) -> Content:
        content = super().stored()
        return content | {"data": without_paths(content["data"])}
