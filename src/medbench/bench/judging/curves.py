"""Pick out the rows along which some variables grow, with the other axes held."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from medbench.bench.judging import thresholds
from medbench.bench.judging.grid import measured, mixed_machines
from medbench.bench.judging.growth import Growth, growth_of
from medbench.bench.judging.levels import levels_of
from medbench.bench.judging.slopes import ROUNDING
from medbench.bench.schema import FEWEST_SIZES, Direction, Measure, Schema, lead_of, steps_along

Case = tuple[object, ...]  # an experiment, and the levels of the axes that a claim does not name


@dataclass(frozen=True)
class Curve:
    """One measure along a direction."""

    schema: Schema
    direction: Direction
    measure: str
    rows: pd.DataFrame

    @property
    def measured(self) -> Measure:
        return self.schema.measures[self.measure]

    @cached_property
    def sizes(self) -> pd.Series:
        """Of each row. They double at each step."""
        return steps_along(self.direction, self.rows)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """One row for each size, in order."""
        return self.rows.iloc[np.unique(self.sizes, return_index=True)[1]]

    @cached_property
    def levels(self) -> tuple[np.ndarray, np.ndarray]:
        values, machines = self.rows[self.measure], mixed_machines(self.rows, self.measured)
        nature = self.measured.nature
        return levels_of(self.sizes.to_numpy(), values.to_numpy(float), nature, machines)

    @cached_property
    def growth(self) -> Growth:
        has_overhead = self.measure != self.schema.passes
        pace = max(map(self.direction.count, self.direction))
        growth = growth_of(*self.levels, self.measured.nature, has_overhead, pace)
        if not (other := self._corroboration()):
            return growth
        # Growth that it shows too is not the machine's drift.
        shown = min(other.growth.low, growth_of(*self.levels, "count").low)
        return replace(growth, low=max(growth.low, min(shown, growth.exponent)))

    def _corroboration(self) -> Curve | None:
        """For a time: a count of its work, or the memory that it wrote, at all the same sizes."""
        for name in self.measured.corroborated_by:
            is_known = self.rows[name] > 0
            if self.sizes[is_known].nunique() == self.sizes.nunique():
                return replace(self, measure=name, rows=self.rows[is_known])
        return None

    @property
    def fitted_span(self) -> str:
        return span_of(self.direction, self.rows[self.sizes >= self.growth.fitted_from])

    @property
    def held(self) -> str:
        """Such as "k = 3"."""
        others = self.schema.other_axes(*self.direction)
        return self.schema.describe({name: self.rows[name].iloc[0] for name in others})


def name_of(direction: Direction) -> str:
    """Such as "n", or "k, with n in step"."""
    lead = lead_of(direction)
    others = []
    for name in dict.fromkeys(name for name in direction if name != lead):
        power = direction.count(name) / direction.count(lead)
        others.append(f"{name} in step" if power == 1 else f"{name} as {lead}^{power:.2g}")
    return f"{lead}, with {' and '.join(others)}" if others else lead


def span_of(direction: Direction, rows: pd.DataFrame) -> str:
    names = dict.fromkeys([lead_of(direction), *direction])
    return " and ".join(f"{v} = {rows[v].min():,} to {rows[v].max():,}" for v in names)


def paths(
    schema: Schema, rows: pd.DataFrame, direction: Direction, free: tuple[str, ...]
) -> dict[Case, list[pd.DataFrame]]:
    """A case has those that differ only in the `free` variables, the fullest first."""
    steps = steps_along(direction, rows)
    held = [rows[axis] for axis in schema.other_axes(*direction)]
    for name in set(direction) - {lead_of(direction)}:
        held.append(np.log(rows[name] / steps ** direction.count(name)).round(2))
    found: list[tuple[tuple[float, ...], Case, pd.DataFrame]] = []
    for places in steps.groupby([rows.experiment, *held]).indices.values():
        own = steps.to_numpy()[places]
        count = len(np.unique(own))
        if (
            count >= FEWEST_SIZES
            and (1 + ROUNDING) * own.max() >= thresholds.LEAST_SPAN * own.min()
        ):
            part = rows.iloc[places]
            first = part.iloc[0]
            case = tuple(first[["experiment", *schema.other_axes(*free, *direction)]])
            # A term shows best at a large size, and with the other variables small.
            others = first[schema.other_axes(schema.size, *direction)]
            found.append(((-count, -part[schema.size].max(), *others), case, part))
    by_case: dict[Case, list[pd.DataFrame]] = {}
    for _, case, part in sorted(found, key=lambda each: each[0]):
        by_case.setdefault(case, []).append(part)
    return by_case


def curves_of(
    schema: Schema, rows: pd.DataFrame, measure: str, direction: Direction, free: tuple[str, ...]
) -> dict[Case, list[Curve]]:
    found = paths(schema, measured(schema, rows, measure), direction, free)
    return {case: [Curve(schema, direction, measure, p) for p in found[case]] for case in found}
