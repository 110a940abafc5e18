"""The cells that automatic sizes may visit. A ladder doubles one variable, or several in step."""

from typing import NamedTuple

from medbench.bench.problem import Inputs
from medbench.bench.schema import LARGEST, Cell, Direction, Schema
from medbench.bench.study.model import Experiment
from medbench.errors import InputError


class Ladder(NamedTuple):
    algorithm: str
    direction: Direction
    cells: list[Cell]  # each doubles the last
    ending: str = ""  # why there is no size beyond them

    def is_below(self, one: Cell, other: Cell) -> bool:
        return one[self.direction[0]] < other[self.direction[0]]


class Ladders:
    """Those of one experiment, within the sizes that it and its inputs allow."""

    def __init__(self, schema: Schema, experiment: Experiment, inputs: Inputs) -> None:
        self._schema, self._inputs = schema, inputs
        self._smallest, self._largest = experiment.smallest_size, experiment.largest_size

    @property
    def _ending(self) -> str:
        """Why there is no size beyond a size ladder's last."""
        if self._largest and self._largest < self._inputs.largest(self._schema.size):
            return f"the largest size allowed is {self._largest:,}"
        return self._inputs.end_of_sizes

    def in_size(self, algorithm: str, setting: Cell) -> Ladder:
        """The size alone grows, and the other axes stay as in `setting`."""
        direction = (self._schema.size,)
        if self._smallest:
            cells = self._doubling(setting.with_size(self._smallest), direction)
        else:
            usual = map(setting.with_size, self._inputs.doubling_sizes(setting))
            cells = [at for at in usual if self._is_allowed(at, direction)]
        if not cells:
            raise InputError(
                f"no size is small enough to start from: {self._ending}; "
                f"give --at {self._schema.size}=SIZE"
            )
        return Ladder(algorithm, direction, cells, self._ending)

    def in_other_variable(self, algorithm: str, direction: Direction, start: Cell) -> Ladder:
        """If the size is not in the direction too, it stays `start`'s."""
        if self._schema.size in direction:
            first = self._inputs.first_size(start, direction)
            start = start.with_size(max(first, self._smallest or 0))
        return self.through(algorithm, direction, start)

    def through(self, algorithm: str, direction: Direction, start: Cell) -> Ladder:
        return Ladder(algorithm, direction, self._doubling(start, direction), self._ending)

    def _doubling(self, at: Cell, direction: Direction) -> list[Cell]:
        cells = []
        while self._is_allowed(at, direction):
            cells.append(at)
            at = at.replace(**{name: at[name] << direction.count(name) for name in direction})
        return cells

    def _is_allowed(self, at: Cell, direction: Direction) -> bool:
        return at.size <= (self._largest or LARGEST) and all(
            at[name] <= self._inputs.largest(name)
            and at[name] * self._schema.axes[name].times_below_size <= at.size
            for name in (self._schema.size, *direction)
        )
