"""The types that every part of a study is built from."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from medbench.bench.schema import LARGEST

Content = dict[str, Any]  # shaped like the TOML
OneOrMany = BeforeValidator(
    lambda value: list(value) if isinstance(value, list | tuple | range) else [value]
)
Ascending = AfterValidator(lambda values: sorted(set(values)))
Names = Annotated[list[str], OneOrMany, Field(min_length=1)]
Count = Annotated[int, Field(ge=1, le=LARGEST, strict=True)]
Share = Annotated[float, Field(ge=0, le=1)]
Counts = Annotated[list[Count], OneOrMany, Field(min_length=1), Ascending]
Shares = Annotated[list[Share], OneOrMany, Field(min_length=1), Ascending]


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Located(Model):
    home: Path = Field(default=Path(), exclude=True)  # what its paths are relative to
