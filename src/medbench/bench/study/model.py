"""A study and its parts. Validating one reads no file and imports no contender."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, Tag, create_model, model_validator

from medbench.bench.schema import AXES, LARGEST, VARIABLES, Cell, Trial
from medbench.bench.study.claim import Claim
from medbench.bench.study.contender import BUILT_IN, Contender
from medbench.clustering.datasets.generators import AnyGenerator
from medbench.clustering.datasets.spec import DataFile, Model, Names, OneOrMany
from medbench.clustering.kernels.metrics import METRICS
from medbench.errors import unknown

MAIN_ALGORITHMS = ["kmeans", "pam", "clara", "park-jun"]
MAX_TRIALS = 1_000_000

Ascending = AfterValidator(lambda values: sorted(set(values)))
Count = Annotated[int, Field(ge=1, le=LARGEST, strict=True)]
Share = Annotated[float, Field(ge=0, le=1)]
Counts = Annotated[list[Count], OneOrMany, Field(min_length=1), Ascending]
Shares = Annotated[list[Share], OneOrMany, Field(min_length=1), Ascending]
Sizes = Annotated[
    Annotated[Literal["auto"], Tag("(auto)")] | Annotated[Counts, Tag("(listed)")],
    Discriminator(lambda value: "(auto)" if isinstance(value, str) else "(listed)"),
]
_GRID: dict[str, Any] = {
    axis.key: ((Counts if axis.type is int else Shares) | None, None) for axis in AXES.values()
}


class Experiment(create_model("Grid", __base__=Model, **_GRID)):  # type: ignore[misc]
    """It has a key for each axis. Those left out are filled in from the data before a run."""

    title: str = ""
    data: str = "table5"
    metric: str = "euclidean"
    algorithms: Annotated[Names, AfterValidator(lambda names: list(dict.fromkeys(names)))] = (
        MAIN_ALGORITHMS
    )
    sizes: Sizes | None = None
    more_sizes: dict[str, Counts] = {}
    budget: float | None = Field(default=None, gt=0, le=1e7)  # seconds, with automatic sizes
    sweep: Names | None = None  # variables to grow besides n and those that claims name
    replicates: int = Field(default=5, ge=1, le=MAX_TRIALS, strict=True)
    gap: bool = False
    memory: bool = True
    quality: bool = True
    silhouette: bool | None = None  # by default, where the data has no labels or a claim needs it
    instructions: bool | None = None  # by default, with automatic sizes or where a claim needs it
    picture: str | None = None  # the algorithm to restart many times on one drawn instance

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.metric not in METRICS:
            raise unknown("metric", self.metric, METRICS)
        for name in [*self.more_sizes, *filter(None, [self.picture])]:
            if name not in self.algorithms:
                raise unknown("algorithm", name, self.algorithms)
        for name in set(self.sweep or []) - set(VARIABLES):
            raise unknown("variable", name, VARIABLES)
        if (self.budget or self.sweep) and not self.is_auto:
            raise ValueError('budget and sweep go with sizes = "auto"')
        if self.is_auto and (self.more_sizes or self.picture):
            raise ValueError("more_sizes and picture go with a list of sizes")
        if not self.quality and (self.gap or self.picture or self.silhouette):
            raise ValueError("gap, silhouette and picture need quality = true")
        return self

    @property
    def is_auto(self) -> bool:
        return self.sizes == "auto"

    def levels(self, axis: str) -> list[Any]:
        return getattr(self, AXES[axis].key) or [None]

    def sizes_of(self, algorithm: str) -> list[int]:
        listed = self.sizes if isinstance(self.sizes, list) else []
        return sorted({*listed, *self.more_sizes.get(algorithm, [])})

    def replicates_of(self, algorithm: str) -> int:
        return self.replicates if self.picture in (None, algorithm) else 1

    def cells(self, sizes: list[int]) -> Iterator[Cell]:
        return map(Cell._make, product(sizes, *map(self.levels, list(AXES)[1:])))

    def count(self) -> int:
        runs = sum(len(self.sizes_of(name)) * self.replicates_of(name) for name in self.algorithms)
        return runs * math.prod(len(self.levels(axis)) for axis in list(AXES)[1:])


class ThreePanels(Model):
    """A figure that shows how a slower neighbour can make growth look like none."""

    experiment: str
    subject: str
    beside: str
    caption: str = ""


def _kind_of_data(value: object) -> str:
    is_file = "file" in value if isinstance(value, dict) else isinstance(value, DataFile)
    return "(file)" if is_file else "(generator)"


Data = Annotated[
    Annotated[DataFile, Tag("(file)")]
    | Annotated[Annotated[AnyGenerator, Discriminator("generator")], Tag("(generator)")],
    Discriminator(_kind_of_data),
]


class Study(Model):
    title: str = "medbench"
    about: str = ""  # a paragraph for the top of the report
    seed: int = Field(default=0, ge=0)
    timeout: float = Field(default=60, gt=0, le=1e7)
    threads: int = Field(default=1, ge=1, le=1024)
    data: dict[str, Data] = {}
    algorithms: dict[str, Contender] = {}
    experiments: dict[str, Experiment] = Field(min_length=1)
    claims: dict[str, Claim] = {}
    figures: dict[str, ThreePanels] = {}

    @model_validator(mode="after")
    def _is_feasible(self) -> Self:
        self.entrants()
        for name, claim in self.claims.items():
            if not claim.experiment and len(self.experiments) > 1:
                raise ValueError(f"claim {name} must name its experiment")
        if (count := sum(each.count() for each in self.experiments.values())) > MAX_TRIALS:
            raise ValueError(f"the grid has {count:,} trials, and the limit is {MAX_TRIALS:,}")
        return self

    def entrants(self) -> dict[str, Contender]:
        """Those that some experiment uses."""
        known = BUILT_IN | self.algorithms
        used = [name for each in self.experiments.values() for name in each.algorithms]
        for name in used:
            if name not in known:
                raise unknown("algorithm", name, known)
        return {name: known[name] for name in used}

    def experiments_of(self, claim: Claim) -> list[str]:
        return claim.experiment or list(self.experiments)

    def subjects(self, claim: Claim) -> Iterator[tuple[str, str]]:
        """Each experiment and algorithm that the claim is about."""
        for name in self.experiments_of(claim):
            entered = self.experiments[name].algorithms if name in self.experiments else []
            for algorithm in claim.algorithm or [a for a in entered if a != claim.baseline]:
                yield name, algorithm

    def claims_on(self, experiment: str) -> list[Claim]:
        return [claim for claim in self.claims.values() if experiment in self.experiments_of(claim)]

    def trials(self) -> Iterator[Trial]:
        """Those that are known beforehand, which leaves out any with automatic sizes."""
        for name, each in self.experiments.items():
            for algorithm in each.algorithms:
                replicates = range(each.replicates_of(algorithm))
                for at, replicate in product(each.cells(each.sizes_of(algorithm)), replicates):
                    yield Trial(name, algorithm, at, replicate)

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True, by_alias=True)
