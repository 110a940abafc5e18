"""How a study describes a user's file."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

OneOrMany = BeforeValidator(
    lambda value: list(value) if isinstance(value, list | tuple | range) else [value]
)
Names = Annotated[list[str], OneOrMany, Field(min_length=1)]


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Located(Model):
    home: Path = Field(default=Path(), exclude=True)  # what its paths are relative to


class DataFile(Located):
    file: str
    labels: str | None = None  # a second file
    label_column: str | None = None
    noise_label: str | None = None
    columns: Names | None = None
    standardise: bool = False
    header: bool | None = None
