"""Synthetic data. A generator's fields are the parameters that a study file can set."""

from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, model_validator

from medbench.bench.schema import Cell

Sample = tuple[np.ndarray, np.ndarray]  # points, and their true clusters
Point = tuple[float, float]
UNLABELLED = -1  # left out of the Rand indices


class Generator(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
    axes: ClassVar[dict[str, float | None]] = {}  # that it can vary beyond n and k, with defaults

    def draw(self, at: Cell, rng: np.random.Generator) -> Sample:
        raise NotImplementedError


def _equal_clusters(n: int, count: int) -> np.ndarray:
    """Sorted labels; the first clusters take the remainder."""
    sizes = np.full(count, n // count)
    sizes[: n % count] += 1
    return np.repeat(np.arange(count), sizes)


class Table5(Generator):
    """Park and Jun's three Gaussian clusters; noise replaces that share of the last."""

    axes: ClassVar = {"noise": 0.1}
    generator: Literal["table5"] = "table5"
    means: list[Point] = Field(default=[(0, 0), (6, -1), (6, 2)], min_length=1)
    deviations: list[PositiveFloat] = [1.5, 0.5, 0.5]
    noise_mean: Point = (6, 2)
    noise_deviation: PositiveFloat = 2

    @model_validator(mode="after")
    def _one_deviation_each(self) -> Self:
        if len(self.means) != len(self.deviations):
            raise ValueError("means and deviations must be equally long")
        return self

    def draw(self, at: Cell, rng: np.random.Generator) -> Sample:
        n, noise = at["n"], at.get("noise", 0.0)
        labels = _equal_clusters(n, len(self.means))
        source = labels.copy()
        source[n - round(noise * (n // len(self.means))) :] = len(self.means)
        means = np.array([*self.means, self.noise_mean])[source]
        deviations = np.array([*self.deviations, self.noise_deviation])[source, None]
        return means + deviations * rng.standard_normal((n, 2)), labels


class Outliers(Generator):
    """Table 5's clusters, with the noise share of all points thrown far away."""

    axes: ClassVar = {"noise": 0.02}
    generator: Literal["outliers"] = "outliers"
    distance: PositiveFloat = 50  # from the mean; each lands between this and twice this

    def draw(self, at: Cell, rng: np.random.Generator) -> Sample:
        points, labels = Table5().draw(at.replace(noise=0.0), rng)
        far = rng.choice(at["n"], round(at.get("noise", 0) * at["n"]), replace=False)
        radii = self.distance * rng.uniform(1, 2, len(far))
        points[far], labels[far] = points.mean(axis=0) + _around(radii, rng), UNLABELLED
        return points, labels


class Elongated(Generator):
    """k parallel Gaussian stripes of unit thickness."""

    generator: Literal["elongated"] = "elongated"
    length: PositiveFloat = 15  # standard deviation along a stripe
    separation: PositiveFloat = 8

    def draw(self, at: Cell, rng: np.random.Generator) -> Sample:
        labels = _equal_clusters(at["n"], at["k"])
        points = rng.standard_normal((at["n"], 2)) * [self.length, 1]
        points[:, 1] += self.separation * labels
        return points, labels


class Rings(Generator):
    """k concentric rings of radius 1, 2, 3 and so on."""

    generator: Literal["rings"] = "rings"
    thickness: PositiveFloat = 0.1

    def draw(self, at: Cell, rng: np.random.Generator) -> Sample:
        labels = _equal_clusters(at["n"], at["k"])
        return _around(rng.normal(labels + 1, self.thickness), rng), labels


class Blobs(Generator):
    """Unit Gaussian clusters at random places in a cube, in any number of dimensions."""

    axes: ClassVar = {"d": None}
    generator: Literal["blobs"] = "blobs"
    clusters: int | None = Field(default=None, ge=1, le=1_000_000)  # the trial's k if not set
    dimensions: int = Field(default=2, ge=1, le=100_000)
    side: PositiveFloat = 20

    def draw(self, at: Cell, rng: np.random.Generator) -> Sample:
        labels, d = _equal_clusters(at["n"], self.clusters or at["k"]), at.get("d", self.dimensions)
        centres = rng.uniform(0, self.side, (labels.max() + 1, d))
        return centres[labels] + rng.standard_normal((at["n"], d)), labels


class Star(Generator):
    """k equal groups around a lone hub, and one far away: its relaxation is fractional."""

    generator: Literal["star"] = "star"
    spread: PositiveFloat = 0.01  # of each group; the k are at distance 1 from the hub
    distance: PositiveFloat = 100  # of the far one

    def draw(self, at: Cell, rng: np.random.Generator) -> Sample:
        labels = _equal_clusters(at["n"] - 1, at["k"] + 1)
        centres = np.diag([*[1.0] * at["k"], self.distance])
        points = centres[labels] + self.spread * rng.standard_normal((at["n"] - 1, at["k"] + 1))
        return np.vstack([points, np.zeros(at["k"] + 1)]), np.append(labels, UNLABELLED)


def _around(radii: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    angles = rng.uniform(0, 2 * np.pi, len(radii))
    return radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])


AnyGenerator = Table5 | Outliers | Elongated | Rings | Blobs | Star
GENERATORS: dict[str, AnyGenerator] = {
    made.generator: made for made in (Table5(), Outliers(), Elongated(), Rings(), Blobs(), Star())
}
