"""One seeded input, the same for every algorithm."""

from typing import NamedTuple

import numpy as np

from medbench.bench.schema import Cell
from medbench.clustering.datasets.dataset import Dataset
from medbench.clustering.datasets.generators import Generator

Source = Generator | Dataset


class Instance(NamedTuple):
    data: np.ndarray
    truth: np.ndarray | None


def identity(source: Source) -> str:
    """What the data is, whatever it is called."""
    return source.digest() if isinstance(source, Dataset) else source.model_dump_json()


def width(source: Source) -> int:
    """The number of columns, where an experiment does not set d."""
    if isinstance(source, Dataset):
        return source.values.shape[1]
    return getattr(source, "dimensions", 2)


def draw(source: Source, at: Cell, seed: int) -> Instance:
    """Rows come shuffled. From fixed data, n rows and d columns are a random sample."""
    rng, is_fixed = np.random.default_rng(seed), isinstance(source, Dataset)
    values, truth = (
        (source.values, source.labels) if isinstance(source, Dataset) else source.draw(at, rng)
    )
    rows = rng.choice(len(values), at["n"], replace=False)
    if isinstance(source, Dataset) and source.is_matrix:
        data = values[np.ix_(rows, rows)]
    elif is_fixed and "d" in at:
        data = values[np.ix_(rows, np.sort(rng.choice(width(source), at["d"], replace=False)))]
    else:
        data = values.take(rows, axis=0)
    data = data.astype(np.float64, copy=False)
    data.setflags(write=False)
    return Instance(data, None if truth is None else truth[rows])


_latest: dict[tuple[int, Cell, int], Instance] = {}


def shared_instance(source: Source, at: Cell, seed: int) -> Instance:
    """A worker keeps its latest instance, since each of its contenders meets it in turn."""
    key = id(source), at, seed
    if key not in _latest:
        _latest.clear()  # make room first
        _latest[key] = draw(source, at, seed)
    return _latest[key]
