"""A study whose variables are the parameters of the function that makes its inputs."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from pydantic import ConfigDict, Field, model_validator

from medbench.bench.schema import COMMON_MEASURES, Axis, Schema
from medbench.bench.study.base import Content, Count, Counts
from medbench.bench.study.contender import Code
from medbench.bench.study.model import Experiment, Study

FIRST_LEVEL = 8  # of a variable with no default; below the first size, as a pattern's length is


class Maker(Code):
    """The user's function, and what its signature said when the study was loaded."""

    target: str = Field(min_length=1)
    variables: list[str] = Field(min_length=1)  # the first is the size
    required: list[str] = []  # those with no default
    defaults: dict[str, Count] = {}  # those that are whole numbers from 1
    digest: str = ""  # of its own source, which tells `compare` when the inputs have changed

    @property
    def name(self) -> str:
        return Path(self.target).name if Path(self.target).is_absolute() else self.target


class InputExperiment(Experiment):
    """Each variable but the first is a key of its own."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Counts] = Field(init=False)

    input: Maker

    @model_validator(mode="before")
    @classmethod
    def _other_keys_are_variables(cls, table: Any) -> Any:
        if not (isinstance(table, dict) and isinstance(table.get("input"), dict)):
            return table
        size, *others = table["input"].get("variables") or [""]
        for key in table:
            if key == size:
                raise ValueError(f"give the values of {size} as sizes")
            if key not in cls.model_fields and key not in others:
                known = ", ".join([size, *others])
                raise ValueError(f"unknown key {key}; the variables of its input are {known}")
        return table

    @property
    def usual_sweep(self) -> list[str]:
        return [name for name in self.input.variables[1:] if name in self.input.required]

    def inputs_text(self) -> str:
        return f"inputs from {self.input.name}"

    def stored(self) -> Content:
        return super().stored() | {"input": self.input.stored()}


class InputStudy(Study):
    inputs_are: ClassVar = "inputs, from another maker or seed,"

    experiments: Mapping[str, InputExperiment] = Field(min_length=1)

    @cached_property
    def row_schema(self) -> Schema:
        makers = [experiment.input for experiment in self.experiments.values()]
        size, *other_sizes = dict.fromkeys(maker.variables[0] for maker in makers)
        if other_sizes:
            raise ValueError(
                f"the inputs of a study share their first variable, so it cannot be both {size} "
                f"and {other_sizes[0]}"
            )
        axes = {size: Axis("size", "sizes")}
        for maker in makers:
            axes |= {name: Axis(name, name, first=FIRST_LEVEL) for name in maker.variables[1:]}
        return Schema(axes, COMMON_MEASURES)

    def inputs_identity(self, experiment: str, digests: Mapping[str, object]) -> object:
        maker = self.experiments[experiment].input
        return maker.variables, maker.digest
