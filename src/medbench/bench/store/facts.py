"""run.json: the study, and all that its measurements depend on."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, JsonValue, ValidationError

from medbench import files
from medbench.bench.problem import DataFacts
from medbench.errors import InputError

FORMAT_VERSION = 3
MUST_MATCH = ("study", "data", "code", "versions", "machine")


class Facts(BaseModel):
    format_version: int = FORMAT_VERSION
    study: dict[str, Any]
    data: dict[str, DataFacts]
    code: dict[str, str]
    versions: dict[str, str]
    machine: dict[str, JsonValue]
    threads: int
    command: str = ""
    workers: list[dict[str, JsonValue]] = []  # a cluster's machines
    finished: dict[str, list[str]] = {}  # by experiment with automatic sizes: why its sizes ended

    def differences(self, other: Facts) -> list[str]:
        return [part for part in MUST_MATCH if getattr(self, part) != getattr(other, part)]


def read_facts(folder: Path) -> Facts:
    if not (path := folder / "run.json").is_file():
        raise InputError(f"{folder} is not a run folder: it has no run.json")
    try:
        content = json.loads(path.read_bytes())
        if (version := content["format_version"]) not in range(1, FORMAT_VERSION + 1):
            raise InputError(f"{folder} has format version {version}; upgrade medbench to open it")
        return Facts.model_validate(content)
    except json.JSONDecodeError, UnicodeError, KeyError, TypeError, RecursionError:
        raise InputError(f"{path} is damaged") from None
    except ValidationError as error:
        raise InputError(f"{path} is damaged in its {error.errors()[0]['loc'][0]}") from None


def write_facts(folder: Path, facts: Facts) -> None:
    files.write(folder / "run.json", json.dumps(facts.model_dump(), indent=1))
