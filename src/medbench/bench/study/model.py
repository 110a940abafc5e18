"""A study and its experiments. Validating one reads no file and imports no contender."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, Tag, ValidationError, model_validator

from medbench.bench.schema import FEWEST_SIZES, Axis, Cell, Direction, Schema, Trial
from medbench.bench.study.base import Content, Count, Counts, Model, Names
from medbench.bench.study.claim import Claim
from medbench.bench.study.contender import Contender
from medbench.bench.study.sizing import AUTOMATIC, LISTED, Sizing
from medbench.errors import InputError, unknown

MAX_TRIALS = 1_000_000
DEFAULT_SIZES = [300, 600, 1200, 2400, 4800]
DEFAULT_BUDGET = 60
AUTOMATIC_KEYS = ("budget", "sweep", "smallest_size", "largest_size")  # of an experiment

Sizes = Annotated[
    Annotated[Literal["auto"], Tag("(auto)")] | Annotated[Counts, Tag("(listed)")],
    Discriminator(lambda value: "(auto)" if isinstance(value, str) else "(listed)"),
]
Algorithms = Annotated[Names, AfterValidator(lambda names: list(dict.fromkeys(names)))]


class Experiment(Model):
    """A problem's subclass adds a key for each further axis. Planning fills in those left out."""

    title: str = ""
    algorithms: Algorithms = []
    sizes: Sizes | None = None
    more_sizes: dict[str, Counts] = {}
    budget: float | None = Field(default=None, gt=0, le=1e7)  # seconds, with automatic sizes
    sweep: Names | None = None  # variables to grow besides the size and those that claims name
    smallest_size: Count | None = None
    largest_size: Count | None = None
    replicates: int = Field(default=5, ge=1, le=MAX_TRIALS, strict=True)
    memory: bool = True
    instructions: bool | None = None  # by default, with automatic sizes or where a claim needs it

    @model_validator(mode="after")
    def _fits_its_sizes(self) -> Self:
        for name in self.more_sizes:
            if name not in self.algorithms:
                raise unknown("algorithm", name, self.algorithms)
        for key in AUTOMATIC_KEYS:
            if self.sizing is LISTED and self.given(key):
                raise ValueError(f'{key} goes with sizes = "auto"')
        if self.sizing is AUTOMATIC and self.more_sizes:
            raise ValueError("more_sizes goes with a list of sizes")
        return self

    @property
    def sizing(self) -> Sizing:
        return AUTOMATIC if self.sizes == "auto" else LISTED

    @property
    def usual_sweep(self) -> list[str]:
        """The variables, besides the size, that an audit with no claim grows."""
        return []

    def given(self, key: str) -> Any:
        """A key's value, or None. A maker's variable may have the name of a method."""
        return next((value for name, value in self if name == key), None)

    def levels(self, axis: Axis) -> list[Any]:
        """Empty if the axis is not set."""
        return self.given(axis.key) or []

    def sizes_of(self, algorithm: str) -> list[int]:
        """Those that are listed."""
        listed = self.sizes if isinstance(self.sizes, list) else []
        return sorted({*listed, *self.more_sizes.get(algorithm, [])})

    def listed_sizes(self) -> list[int]:
        return sorted({size for name in self.algorithms for size in self.sizes_of(name)})

    def replicates_of(self, algorithm: str) -> int:
        return self.replicates

    def cells(self, schema: Schema, sizes: list[int]) -> Iterator[Cell]:
        for levels in product(sizes, *self._other_levels(schema)):
            yield Cell(**dict(zip(schema.axes, levels, strict=True)))

    def trial_count(self, schema: Schema) -> int:
        runs = sum(len(self.sizes_of(name)) * self.replicates_of(name) for name in self.algorithms)
        return runs * math.prod(map(len, self._other_levels(schema)))

    def _other_levels(self, schema: Schema) -> list[list[Any]]:
        others = schema.other_axes(schema.size)
        return [self.levels(schema.axes[name]) or [None] for name in others]

    def inputs_text(self) -> str:
        """Where its inputs come from, for the report."""
        raise NotImplementedError

    def stored(self) -> Content:
        return self.model_dump(mode="json", exclude_none=True)


class ThreePanels(Model):
    """A figure that shows how a slower neighbour can make growth look like none."""

    experiment: str
    subject: str
    beside: str
    caption: str = ""


class Study(Model):
    """A problem's subclass gives its schema, and narrows the types of the tables."""

    built_in: ClassVar[Mapping[str, Contender]] = {}
    inputs_are: ClassVar[str]  # what `inputs_identity` and the seed cover, in words
    logged: ClassVar[Mapping[str, Any]] = {}  # the type of each field that only the log holds

    title: str = "medbench"
    about: str = ""  # a paragraph for the top of the report
    seed: int = Field(default=0, ge=0)
    timeout: float = Field(default=60, gt=0, le=1e7)
    threads: int = Field(default=1, ge=1, le=1024)
    algorithms: Mapping[str, Contender] = {}
    experiments: Mapping[str, Experiment] = Field(min_length=1)
    claims: dict[str, Claim] = {}
    figures: dict[str, ThreePanels] = {}

    @property
    def row_schema(self) -> Schema:
        raise NotImplementedError

    @classmethod
    def validated(cls, content: Content) -> Self:
        """Raises InputError with the first problem, on one line."""
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            problems = error.errors()
        first = next((each for each in problems if each["type"] == "extra_forbidden"), problems[0])
        place = ".".join(str(step) for step in first["loc"] if not str(step).startswith("("))
        if first["type"] == "extra_forbidden":
            raise InputError(f"unknown key {place}")
        message = first["msg"].removeprefix("Value error, ")
        if isinstance(first["input"], str | int | float):
            message += f", not {first['input']!r}"
        raise InputError(f"{place}: {message}" if place else message)

    @model_validator(mode="after")
    def _is_feasible(self) -> Self:
        schema = self.row_schema
        self.contenders()
        for experiment in self.experiments.values():
            for name in experiment.sweep or []:
                if name not in schema.variables:
                    raise unknown("variable", name, schema.variables)
        count = sum(each.trial_count(schema) for each in self.experiments.values())
        if count > MAX_TRIALS:
            raise ValueError(f"the grid has {count:,} trials, and the limit is {MAX_TRIALS:,}")
        return self

    @model_validator(mode="after")
    def _claims_are_in_its_terms(self) -> Self:
        for name, claim in self.claims.items():
            if not claim.experiment and len(self.experiments) > 1:
                raise ValueError(f"claim {name} must name its experiment")
            try:
                self.claims[name] = claim.read_with(self.row_schema, self._grows_in_size(claim))
            except ValueError as error:
                raise ValueError(f"claims.{name}: {error}") from None
        return self

    def _grows_in_size(self, claim: Claim) -> bool:
        """Whether the claim's experiments have enough sizes to judge growth in them."""
        own = [
            each for name, each in self.experiments.items() if name in self.experiments_of(claim)
        ]
        return any(
            each.sizing is AUTOMATIC or len(each.listed_sizes()) >= FEWEST_SIZES for each in own
        )

    def changed(self, **parts: object) -> Self:
        return self.validated(
            {name: getattr(self, name) for name in type(self).model_fields} | parts
        )

    def contenders(self) -> dict[str, Contender]:
        """Those that some experiment uses."""
        known = {**self.built_in, **self.algorithms}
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
                cells = each.cells(self.row_schema, each.sizes_of(algorithm))
                for at, replicate in product(cells, range(each.replicates_of(algorithm))):
                    yield Trial(name, algorithm, at, replicate)

    def automatic_experiments(self) -> list[str]:
        return [name for name, each in self.experiments.items() if each.sizing is AUTOMATIC]

    def sizing_of(self, names: Iterable[str]) -> Sizing:
        """For the rows of these experiments together: the looser one, if they differ."""
        return AUTOMATIC if set(names) & set(self.automatic_experiments()) else LISTED

    def directions(self, name: str) -> list[Direction]:
        """What an experiment's automatic sizes must grow, for its claims or because it says so."""
        if name not in self.automatic_experiments():
            return []
        found: list[Direction] = [(variable,) for variable in self.experiments[name].sweep or []]
        for claim in self.claims_on(name):
            found += claim.directions
        return list(dict.fromkeys(found))

    def defaults_for(self, name: str) -> Content:
        """The keys that an experiment of any problem leaves to be filled in."""
        experiment, schema = self.experiments[name], self.row_schema
        claimed = {claim.measure for claim in self.claims_on(name)}
        defaults: Content = {"sizes": DEFAULT_SIZES, "instructions": "instructions" in claimed}
        if experiment.sizing is AUTOMATIC:
            defaults["budget"] = DEFAULT_BUDGET
            if not claimed or any(schema.measures[each].nature == "time" for each in claimed):
                defaults["instructions"] = True
        for direction in self.directions(name):
            for variable in set(direction) - {schema.size}:
                defaults[schema.axes[variable].key] = [schema.axes[variable].first]
        return {key: value for key, value in defaults.items() if experiment.given(key) is None}

    def unused_measures(self) -> list[str]:
        """Those that trials.csv leaves out, since no experiment asked for them."""
        return []

    def inputs_identity(self, experiment: str, digests: Mapping[str, object]) -> object:
        """What two runs must share for `compare` to pair their trials, besides the seed.

        `digests` tell apart the contents of the data files.
        """
        raise NotImplementedError

    def stored(self) -> Content:
        """As in run.json."""
        return self.model_dump(mode="json", exclude_none=True, by_alias=True) | {
            "algorithms": {name: each.stored() for name, each in self.algorithms.items()},
            "experiments": {name: each.stored() for name, each in self.experiments.items()},
        }
