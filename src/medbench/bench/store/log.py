"""trials.jsonl: one row a trial, checked against its study as it is read."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import pandas as pd
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from medbench import files
from medbench.bench.schema import Row, Schema, Status
from medbench.bench.store.site_files import read_sites
from medbench.bench.study.base import Count, Share
from medbench.bench.study.model import Study
from medbench.errors import InputError

Amount = Annotated[float, Field(ge=0, lt=2**63)]
COSTS = (  # what a trial took from the budget of automatic sizes
    "spent",  # seconds
    "timing_spent",  # the part of them that every replicate takes
    "preparing_spent",  # and the part of that which went on making inputs
    "footprint",  # bytes, the input included
)
LOGGED = {
    "traceback": str,
    "stderr": str,
    "out_of_memory": bool,
    "memory_unknown": str,
    "count_unknown": str,
    "trial_probe": str,  # what automatic sizes wanted of the trial, besides its time
    "leap_outcome": Literal["finished", "cut off", "failed"],  # failed: for some other reason
    "line_search": str,  # the label of the trial's `Search`
    "cap_search": str,  # the direction of its `CapSearch`
    "cap": str,  # what that found, in words
    "cap_shows_at": Count,  # the value of the direction's lead by which the growth could have ended
    "by_site": Annotated[int, Field(ge=0)],  # the number of their file; once read, the sites
} | dict.fromkeys(COSTS, Amount)


def key_columns(schema: Schema) -> list[str]:
    return ["experiment", "dataset", "algorithm", *schema.axes, "replicate", "status", "reason"]


def table_columns(schema: Schema) -> list[str]:
    """Those of trials.csv."""
    return [*key_columns(schema), *schema.stored_measures, "machine"]


def frame_of(study: Study, rows: list[Row]) -> pd.DataFrame:
    schema = study.row_schema
    columns = [*table_columns(schema), *LOGGED, *study.logged]
    numbers = dict.fromkeys([*schema.axes, *schema.stored_measures, *COSTS], float)
    whole = dict.fromkeys([schema.size, "replicate"], int)
    return pd.DataFrame(rows, columns=columns, dtype=object).astype(numbers | whole)


def read_trials(folder: Path, study: Study) -> pd.DataFrame:
    frames = [frame_of(study, chunk) for chunk in read_chunks(folder, study)]
    trials = pd.concat(frames or [frame_of(study, [])], ignore_index=True)
    if (repeats := trials.duplicated(study.row_schema.trial_columns)).any():
        line = repeats.idxmax() + 1
        raise InputError(f"{folder / 'trials.jsonl'} repeats a trial at line {line}")
    return trials


def read_chunks(folder: Path, study: Study) -> Iterator[list[Row]]:
    """The rows, a few thousand at a time. A last line with no end was torn, and is ignored."""
    if not (path := folder / "trials.jsonl").exists():
        return
    checker = _row_checker(study)
    with path.open("rb") as log:
        lines = (
            (at, line) for at, line in enumerate(log, 1) if line.strip() and line.endswith(b"\n")
        )
        while chunk := list(islice(lines, 5000)):
            rows = [
                _row(line, study, checker, f"{path} is damaged at line {at}") for at, line in chunk
            ]
            for row in rows:
                if "by_site" in row:
                    row["by_site"] = read_sites(folder, row["by_site"])
            yield rows


def _row_checker(study: Study) -> TypeAdapter[Any]:
    schema = study.row_schema
    optional: dict[str, Any] = {"reason": str, "machine": str, **LOGGED, **study.logged}
    optional |= {name: Count if axis.type is int else Share for name, axis in schema.axes.items()}
    for name, measure in schema.stored_measures.items():
        optional[name] = Amount if measure.type is int else measure.type
    fields: dict[str, Any] = {name: NotRequired[kind] for name, kind in optional.items()}
    fields |= dict.fromkeys(["experiment", "dataset", "algorithm"], str)
    fields |= {schema.size: Count, "status": Status}
    fields["replicate"] = Annotated[int, Field(ge=0, lt=2**31)]
    row: Any = TypedDict("row", fields)  # type: ignore[misc]
    return TypeAdapter(list[row], config=ConfigDict(strict=True, allow_inf_nan=False))


def _row(line: bytes, study: Study, checker: TypeAdapter[Any], complaint: str) -> Row:
    try:
        given = {key: value for key, value in json.loads(line).items() if value is not None}
        (row,) = checker.validate_python([given])
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{complaint}: {problem['loc'][1]}: {problem['msg'].lower()}") from None
    except ValueError, AttributeError, RecursionError:
        raise InputError(complaint) from None
    experiment = study.experiments.get(row["experiment"])
    if not experiment or row["algorithm"] not in experiment.algorithms:
        raise InputError(f"{complaint}: the study has no such trial")
    if row["status"] == "ok" and not row.get("seconds", 0) > 0:
        raise InputError(f"{complaint}: a finished trial has no seconds")
    if "reason" in row:
        row["reason"] = files.encodable(row["reason"])
    return row
