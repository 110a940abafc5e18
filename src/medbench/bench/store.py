"""The run folder: `run.json`, the append-only `trials.jsonl`, and tables derived from them."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import count, islice
from pathlib import Path
from typing import IO, Annotated, Any, NotRequired

import pandas as pd
from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, Field, JsonValue, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from medbench import files
from medbench.bench.schema import AXES, STORED, TRIAL, Cell, Row, Status, Trial
from medbench.bench.study.load import validated
from medbench.bench.study.model import Count, Share, Study
from medbench.errors import InputError

FORMAT_VERSION = 2
RESULTS = Path("results")
MUST_MATCH = ("study", "data", "code", "versions", "machine")
KEYS = ["experiment", "dataset", "algorithm", *AXES, "replicate", "status", "reason"]
COLUMNS = [*KEYS, *STORED, "machine"]  # of trials.csv

Amount = Annotated[float, Field(ge=0, lt=2**63)]
_EXTRAS = {  # in the log alone
    "traceback": str,
    "stderr": str,
    "labels": list[int],
    "truth": list[int],
    "points": list[Annotated[list[float], Field(min_length=1)]],
    "spent": Amount,  # seconds of a budget
    "timing_spent": Amount,  # the part of them that every replicate takes
    "footprint": Amount,  # bytes, the data included
    "centres": str,  # format 1: what its costs were measured from
}
_TYPES: dict[Any, Any] = {int: Amount, bool: bool, float: float}
_FIELDS: dict[str, Any] = (
    {name: NotRequired[Count if axis.type is int else Share] for name, axis in AXES.items()}
    | {name: Count for name in AXES if name not in Cell._field_defaults}
    | {name: NotRequired[_TYPES[measure.type]] for name, measure in STORED.items()}
    | {name: NotRequired[kind] for name, kind in _EXTRAS.items()}
    | dict.fromkeys(["experiment", "dataset", "algorithm"], str)
    | dict.fromkeys(["reason", "machine"], NotRequired[str])
    | {"status": Status, "replicate": Annotated[int, Field(ge=0, lt=2**31)]}
)
_Row: Any = TypedDict("_Row", _FIELDS)  # type: ignore[misc]
_ROWS: TypeAdapter[Any] = TypeAdapter(
    list[_Row], config=ConfigDict(strict=True, allow_inf_nan=False)
)


class DataFacts(BaseModel):
    values: str
    labels: str | None
    read: str


class Facts(BaseModel):
    """run.json."""

    format_version: int = FORMAT_VERSION
    study: dict[str, Any]
    data: dict[str, DataFacts]
    code: dict[str, str]
    versions: dict[str, str]
    machine: dict[str, JsonValue]
    threads: int
    command: str = ""
    workers: list[dict[str, JsonValue]] = []  # a cluster's machines
    finished: dict[str, list[str]] = {}  # by experiment with automatic sizes: why each climb ended

    def differences(self, other: "Facts") -> list[str]:
        return [part for part in MUST_MATCH if getattr(self, part) != getattr(other, part)]


@dataclass(frozen=True)
class Record:
    """All that a run folder holds."""

    folder: Path
    facts: Facts
    study: Study
    trials: pd.DataFrame

    def unfinished(self) -> list[Trial]:
        cells = self.trials[list(AXES)].astype(object).where(self.trials[list(AXES)].notna(), None)
        names, at = self.trials, map(Cell._make, cells.itertuples(index=False))
        done = set(zip(names.experiment, names.algorithm, at, names.replicate, strict=True))
        return [trial for trial in self.study.trials() if trial not in done]

    def still_growing(self) -> list[str]:
        """The experiments with automatic sizes that have not come to their end."""
        automatic = [name for name, each in self.study.experiments.items() if each.is_auto]
        return [name for name in automatic if name not in self.facts.finished]

    def rows(self) -> list[Row]:
        return [row for chunk in _chunks(self.folder, self.study) for row in chunk]


def read(folder: Path) -> Record:
    """Open a run. This reads data only, so a stranger's folder is safe."""
    facts = _facts(folder)
    study = validated(facts.study)
    frames = [frame_of(chunk) for chunk in _chunks(folder, study)] or [frame_of([])]
    trials = pd.concat(frames, ignore_index=True)
    if (repeats := trials.duplicated(TRIAL)).any():
        raise InputError(
            f"{folder / 'trials.jsonl'} repeats a trial at line {repeats.idxmax() + 1}"
        )
    if facts.format_version == 1:
        trials["centres"] = _centres_in_format_1(trials, study)
    return Record(folder, facts, study, trials)


def frame_of(rows: list[Row]) -> pd.DataFrame:
    frame = pd.DataFrame(rows, columns=[*COLUMNS, *_EXTRAS], dtype=object)
    numbers = dict.fromkeys([*AXES, *STORED, "spent", "timing_spent", "footprint"], float)
    whole = [name for name in (*AXES, "replicate") if name not in Cell._field_defaults]
    return frame.astype(numbers | dict.fromkeys(whole, int))


def _centres_in_format_1(trials: pd.DataFrame, study: Study) -> pd.Series:
    """Under the Euclidean metric it scored bare labels against means, and did not say when."""
    entrants = study.entrants()

    def centres(experiment: str, algorithm: str) -> str | None:
        if study.experiments[experiment].metric != "euclidean":
            return None
        entrant = entrants[algorithm]
        if entrant.target == "kmeans" or str(entrant.target).startswith("sklearn."):
            return "means"
        return "medoids" if entrant.is_builtin else "unknown"

    known = pd.Series(map(centres, trials.experiment, trials.algorithm), trials.index, object)
    return known.mask(trials.lower_bound.notna() & known.notna(), "medoids")  # only they had gaps


def _facts(folder: Path) -> Facts:
    if not (path := folder / "run.json").is_file():
        raise InputError(f"{folder} is not a run folder: it has no run.json")
    try:
        content = json.loads(path.read_bytes())
        if (version := content["format_version"]) not in range(1, FORMAT_VERSION + 1):
            raise InputError(f"{folder} has format version {version}; upgrade medbench to open it")
        return Facts.model_validate(content)
    except (json.JSONDecodeError, UnicodeError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path} is damaged") from None
    except ValidationError as error:
        raise InputError(f"{path} is damaged in its {error.errors()[0]['loc'][0]}") from None


def _chunks(folder: Path, study: Study) -> Iterator[list[Row]]:
    """The rows, a few thousand at a time. A last line with no end was torn, and is ignored."""
    if not (path := folder / "trials.jsonl").exists():
        return
    with path.open("rb") as log:
        lines = (
            (at, line) for at, line in enumerate(log, 1) if line.strip() and line[-1:] == b"\n"
        )
        while chunk := list(islice(lines, 5000)):
            yield [_row(line, study, f"{path} is damaged at line {at}") for at, line in chunk]


def _row(line: bytes, study: Study, complaint: str) -> Row:
    try:
        given = {key: value for key, value in json.loads(line).items() if value is not None}
        (row,) = _ROWS.validate_python([given])
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{complaint}: {problem['loc'][1]}: {problem['msg'].lower()}") from None
    except (ValueError, AttributeError, RecursionError):
        raise InputError(complaint) from None
    experiment = study.experiments.get(row["experiment"])
    if not experiment or row["algorithm"] not in experiment.algorithms:
        raise InputError(f"{complaint}: the study has no such trial")
    if row["status"] == "ok" and not row.get("seconds", 0) > 0:
        raise InputError(f"{complaint}: a finished trial has no seconds")
    if "reason" in row:
        row["reason"] = files.encodable(row["reason"])
    return row


def _runs() -> list[Path]:
    """The runs under results/, the last written first."""
    logs = sorted(RESULTS.glob("*/trials.jsonl"), key=lambda log: -log.stat().st_mtime)
    return [log.parent for log in logs]


def latest() -> Path:
    if not (runs := _runs()):
        raise InputError(
            "there is no run under results/; name a folder, or start with medbench run"
        )
    return runs[0]


def folder_for(facts: Facts) -> Path:
    """The newest run if it is this one left unfinished, or else a new folder."""
    for folder in _runs()[:1]:
        try:
            if not _facts(folder).differences(facts):
                record = read(folder)
                if record.unfinished() or record.still_growing():
                    return folder
        except InputError:
            break
    RESULTS.mkdir(exist_ok=True)
    stamp = f"{datetime.now():%Y%m%d-%H%M%S}"
    names = (RESULTS / (f"{stamp}-{number}" if number else stamp) for number in count())
    return next(folder for folder in names if not folder.exists())


class Recorder:
    """Adds to a run. `before` is the run as it was found."""

    def __init__(self, before: Record, log: IO[bytes]) -> None:
        self.before, self.facts, self._log = before, before.facts, log

    def append(self, row: Row) -> None:
        row = {name: value for name, value in row.items() if value is not None}
        line = json.dumps(row, separators=(",", ":")).encode() + b"\n"
        while line:
            line = line[self._log.write(line) :]

    def note(self, **changes: Any) -> None:
        if (changed := self.facts.model_copy(update=changes)) != self.facts:
            self.facts = changed
            _write_facts(self.before.folder, changed)


def _write_facts(folder: Path, facts: Facts) -> None:
    files.write(folder / "run.json", json.dumps(facts.model_dump(), indent=1))


@contextmanager
def recording(folder: Path, facts: Facts) -> Iterator[Recorder]:
    """Start or resume a run."""
    if folder.exists() and not (folder / "run.json").exists():
        ours = ("run.lock", "run.json.part")
        if not folder.is_dir() or any(path.name not in ours for path in folder.iterdir()):
            raise InputError(f"{folder} exists and is not a run folder; choose another --out")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / "run.lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"another medbench run is writing to {folder}") from None
    with lock:
        if not (folder / "run.json").exists():
            _write_facts(folder, facts)
        before = read(folder)
        if changed := before.facts.differences(facts):
            raise InputError(
                f"{folder} holds a run with different {' and '.join(changed)}; choose another --out"
            )
        with (folder / "trials.jsonl").open("a+b", buffering=0) as log:
            log.seek(0)
            log.truncate(log.read().rfind(b"\n") + 1)
            yield Recorder(before, log)
            os.fsync(log.fileno())


def write(path: Path, content: str | bytes) -> None:
    """A file in one of a run's own subfolders, which a stranger may have made a link."""
    if path.parent.is_symlink():
        raise InputError(f"{path.parent} is a link; remove it so that medbench can write there")
    path.parent.mkdir(exist_ok=True)
    files.write(path, content)


def trials_table(record: Record) -> pd.DataFrame:
    """As in trials.csv."""
    kinds = {name: column.type for name, column in (AXES | STORED).items()}
    whole = [name for name in kinds if kinds[name] is int and record.trials[name].dtype == float]
    flags = [name for name in kinds if kinds[name] is bool]
    table = record.trials[COLUMNS + ["centres"] * (record.facts.format_version == 1)]
    table = table.round(dict.fromkeys(whole, 0)).infer_objects()
    table = table.astype(dict.fromkeys(whole, "Int64") | dict.fromkeys(flags, "boolean"))
    if not any(experiment.gap for experiment in record.study.experiments.values()):
        table = table.drop(columns=["lower_bound", "gap"])
    return table
