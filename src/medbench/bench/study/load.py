"""A TOML file or a dict, and command-line flags, become a validated study."""

import os
import tomllib
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from medbench.bench.schema import AXES
from medbench.bench.study.contender import BUILT_IN, is_code, name_of
from medbench.bench.study.model import Study
from medbench.clustering.datasets import BUNDLED
from medbench.clustering.datasets.generators import GENERATORS
from medbench.clustering.datasets.spec import DataFile
from medbench.errors import InputError, unknown
from medbench.files import read_text

Content = dict[str, Any]  # shaped like the TOML
Described = str | os.PathLike[str] | Mapping[str, Any] | None
SETTINGS = ("seed", "timeout", "threads")
GRID = ("algorithms", *(axis.key for axis in AXES.values()), "replicates", "data", "metric")
READING = tuple(name for name in DataFile.model_fields if name not in ("home", "file"))
SECTIONS = ("data", "algorithms", "experiments", "claims", "figures")


def bundled_studies() -> dict[str, Path]:
    package = Path(__file__).parents[2]
    folder = package / "configs"  # in a wheel; a checkout keeps the one copy at its top
    folder = folder if folder.is_dir() else package.parents[1] / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_study(study: Described, **flags: Any) -> Study:
    """Flags that are None were not given."""
    flags = {flag: _copied(value) for flag, value in flags.items() if value is not None}
    for flag in flags.keys() - (
        known := {*SETTINGS, *GRID, *READING, "gap", "budget", "experiments"}
    ):
        raise unknown("setting", flag, sorted(known))
    if study is None:
        study = {"experiments": {"main": {}}} if flags.keys() & {*GRID, *READING} else "paper"
    if isinstance(study, Mapping):
        content = _completed(_copied(study), Path())
    else:
        content = _read(os.fspath(study))
    return validated(_overridden(content, flags))


def validated(content: Content) -> Study:
    try:
        return Study.model_validate(content)
    except ValidationError as error:
        problems = error.errors()
        first = next((each for each in problems if each["type"] == "extra_forbidden"), problems[0])
        place = ".".join(str(step) for step in first["loc"] if not str(step).startswith("("))
        if first["type"] == "extra_forbidden":
            raise InputError(f"unknown key {place}") from None
        message = first["msg"].removeprefix("Value error, ")
        if isinstance(first["input"], str | int | float):
            message += f", not {first['input']!r}"
        raise InputError(f"{place}: {message}" if place else message) from None


def _copied(value: Any) -> Any:
    """In plain types, so that the caller's dict is left alone and may hold paths and arrays."""
    if isinstance(value, Mapping):
        return {key: _copied(each) for key, each in value.items()}
    if isinstance(value, list | tuple | range):
        return [_copied(each) for each in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _read(name: str) -> Content:
    path, bundled = Path(name), bundled_studies()
    if not path.is_file() and not path.suffix:
        if name not in bundled:
            raise unknown("study", name, bundled)
        path = bundled[name]
    try:
        return _completed({"title": path.stem} | tomllib.loads(read_text(path)), path.parent)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path.name} is not valid TOML: {error}") from None


def _completed(content: Content, home: Path) -> Content:
    for section in SECTIONS:
        tables = content.setdefault(section, {})
        if section == "algorithms" and isinstance(tables, dict):
            tables |= {name: {"function": each} for name, each in tables.items() if is_code(each)}
        if not (isinstance(tables, dict) and all(isinstance(t, dict) for t in tables.values())):
            raise InputError(f"write each of a study's {section} as [{section}.NAME]")
    for table in content["data"].values():
        if "file" in table:
            table["home"] = home
    for name, table in content["algorithms"].items():
        if name in BUILT_IN:
            raise InputError(f"{name} is built in; give your algorithm another name")
        table["home"] = home
    for experiment in content["experiments"].values():
        _declare(content, experiment, home)
    _check_references(validated(content))
    return content


def _check_references(study: Study) -> None:
    """Before flags narrow the grid, a claim or figure that points outside it can only be a slip."""
    references = [
        (f"claim {name}", experiment, [*(claim.algorithm or []), claim.baseline])
        for name, claim in study.claims.items()
        for experiment in study.experiments_of(claim)
    ]
    references += [
        (f"figure {name}", each.experiment, [each.subject, each.beside])
        for name, each in study.figures.items()
    ]
    for place, experiment, algorithms in references:
        if experiment not in study.experiments:
            raise unknown(f"experiment in {place}:", experiment, study.experiments)
        for algorithm in filter(None, algorithms):
            if algorithm not in (entered := study.experiments[experiment].algorithms):
                raise unknown(f"algorithm in {place}:", algorithm, entered)


def _overridden(content: Content, flags: Content) -> Content:
    content |= {name: flags[name] for name in SETTINGS if name in flags}
    experiments = content["experiments"]
    if chosen := flags.get("experiments"):
        for name in set(chosen) - experiments.keys():
            raise unknown("experiment", name, experiments)
        study = validated(content)
        content["experiments"] = experiments = {name: experiments[name] for name in chosen}
        content["claims"] = {
            name: content["claims"][name]
            for name, claim in study.claims.items()
            if set(study.experiments_of(claim)) <= set(chosen)
        }
    for experiment in experiments.values():
        _override_grid(experiment, flags)
        _declare(content, experiment, Path())
        if reading := {name: flags[name] for name in READING if name in flags}:
            data = content["data"].get(experiment.get("data"), {})
            if "file" not in data:
                flag = next(iter(reading)).replace("_", "-")
                raise InputError(f"--{flag} goes with --data FILE")
            data |= reading
    return content


def _override_grid(experiment: Content, flags: Content) -> None:
    is_auto = experiment.get("sizes") == "auto"
    if flags.get("data", "table5") not in GENERATORS and not is_auto:
        experiment |= {"sizes": None, "more_sizes": {}}  # they were chosen for other data
    if "data" in flags and flags["data"] != experiment.get("data", "table5"):
        experiment["noise"] = None
    if "sizes" in flags:
        experiment["more_sizes"] = {}
        experiment |= {} if flags["sizes"] == "auto" else {"budget": None, "sweep": None}
    if "algorithms" in flags:
        kept, more = flags["algorithms"], experiment.get("more_sizes", {})
        experiment["more_sizes"] = {name: more[name] for name in more if name in kept}
        if experiment.get("picture") not in kept:
            experiment["picture"] = None
    experiment |= {name: flags[name] for name in (*GRID, "gap", "budget") if name in flags}
    if experiment.get("picture"):  # it shows one instance
        lists = [axis.key for axis in AXES.values() if isinstance(flags.get(axis.key), list)]
        experiment |= {key: min(flags[key]) for key in lists}


def _declare(content: Content, experiment: Content, home: Path) -> None:
    """Give a table of its own to each file and function that an experiment names directly."""
    data, algorithms = content["data"], content["algorithms"]

    def declare(tables: Content, key: str, path: str) -> str:
        name, table = Path(path).name if Path(path).is_absolute() else path, {key: path}
        if tables.setdefault(name, table | {"home": home}).get(key) != path:
            raise InputError(f"two files are called {name}; name them with relative paths")
        return name

    def named(entry: Any) -> Any:
        if is_code(entry):
            names = (
                f"{name_of(entry)}-{number}" if number > 1 else name_of(entry)
                for number in count(1)
            )
            return next(
                name
                for name in names
                if name not in BUILT_IN
                and algorithms.setdefault(name, {"function": entry}).get("function") is entry
            )
        if isinstance(entry, str) and entry not in algorithms:
            if ":" in entry:
                return declare(algorithms, "function", entry)
            if entry.endswith(".py"):
                raise InputError(f"name the function too, as in {entry}:mine")
            if "." in entry and all(map(str.isidentifier, entry.split("."))):
                return declare(algorithms, "function", ":".join(entry.rsplit(".", 1)))
        return entry

    source = experiment.get("data", "table5")
    if isinstance(source, str) and source not in (known := [*data, *GENERATORS, *BUNDLED]):
        if not (Path(source).suffix or (home / source).exists()):
            raise unknown("data set", source, known)
        experiment["data"] = declare(data, "file", source)
    if (names := experiment.get("algorithms")) is not None:
        experiment["algorithms"] = [*map(named, names if isinstance(names, list) else [names])]
