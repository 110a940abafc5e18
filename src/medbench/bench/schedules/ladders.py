"""The cells that automatic sizes may visit. A ladder doubles one variable, or two in step."""

from typing import NamedTuple

from medbench.bench.problem import Inputs
from medbench.bench.schema import Cell, Direction, Schema


class Ladder(NamedTuple):
    algorithm: str
    direction: Direction
    cells: list[Cell]  # each doubles the last


def size_ladder(schema: Schema, inputs: Inputs, algorithm: str, setting: Cell) -> Ladder:
    """The size alone grows, and the other axes stay as in `setting`."""
    cells = [setting.with_size(size) for size in inputs.doubling_sizes(setting)]
    return Ladder(algorithm, (schema.size,), cells)


def side_ladder(
    schema: Schema, inputs: Inputs, algorithm: str, direction: Direction, start: Cell
) -> Ladder:
    """For a direction with some other variable. If the size is not in it, that stays `start`'s."""

    def is_allowed(at: Cell) -> bool:
        return all(
            at[name] <= inputs.largest(name)
            and at[name] * schema.axes[name].times_below_size <= at.size
            for name in (schema.size, *direction)
        )

    at, cells = start, []
    if schema.size in direction:
        at = start.with_size(inputs.first_size(start, direction))
    while is_allowed(at):
        cells.append(at)
        at = at.replace(**{name: 2 * at[name] for name in direction})
    return Ladder(algorithm, direction, cells)
