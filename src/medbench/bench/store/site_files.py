"""sites/NUMBER.json.gz: the sites of one trial, whose row gives the number."""

import gzip
import json
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError

from medbench import files
from medbench.bench.sites import Sites
from medbench.errors import InputError

MOST_BYTES = 2**28  # unpacked; a trial of pandas has under 1 MB
_CHECKER = TypeAdapter(Sites, config=ConfigDict(allow_inf_nan=False))


def write_sites(folder: Path, number: int, sites: Sites) -> None:
    files.write_inside(_path(folder, number), gzip.compress(json.dumps(sites).encode(), 3))


def read_sites(folder: Path, number: int) -> Sites:
    path = _path(folder, number)
    with files.reading(path), gzip.open(path) as file:
        content = json.loads(file.read(MOST_BYTES))
    try:
        return _CHECKER.validate_python(content)
    except ValidationError:
        raise InputError(f"{path} is damaged") from None


def _path(folder: Path, number: int) -> Path:
    return folder / "sites" / f"{number}.json.gz"
