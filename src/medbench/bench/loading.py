"""A study's content, and command-line flags, become a validated study."""

import os
import re
import shutil
import tomllib
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

from medbench.bench.fingerprints import SCRIPTS
from medbench.bench.problem import Problem
from medbench.bench.study.base import Content
from medbench.bench.study.contender import command_name, is_code, name_of
from medbench.bench.study.model import AUTOMATIC_KEYS, Study
from medbench.errors import InputError, unknown
from medbench.files import read_text

STUDY_FLAGS = ("seed", "timeout", "threads")
EXPERIMENT_FLAGS = ("algorithms", "replicates", "budget", "largest_size")
SECTIONS = ("data", "algorithms", "experiments", "claims", "figures")
DOTTED = r"[^\W\d]\w*(\.[^\W\d]\w*)*"
PYTHON_NAME = re.compile(rf"(.+\.py|[\w.-]+):{DOTTED}")


def read_content(path: Path) -> Content:
    try:
        return _with_tables({"title": path.stem} | tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path.name} is not valid TOML: {error}") from None


def content_of(study: Mapping[str, Any]) -> Content:
    return _with_tables(plain_copy(study))


def plain_copy(value: Any) -> Any:
    """In plain types, so that the caller's dict is left alone and may hold paths and arrays."""
    if isinstance(value, Mapping):
        return {key: plain_copy(each) for key, each in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain_copy(each) for each in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist") and not callable(value):
        return value.tolist()
    return value


def _with_tables(content: Content) -> Content:
    for section in SECTIONS:
        tables = content.get(section, {})
        if section == "algorithms" and isinstance(tables, dict):
            tables |= {name: {"function": each} for name, each in tables.items() if is_code(each)}
        if not (isinstance(tables, dict) and all(isinstance(t, dict) for t in tables.values())):
            raise InputError(f"write each of a study's {section} as [{section}.NAME]")
    return {"algorithms": {}, "experiments": {}, "claims": {}} | content


def load(problem: Problem, content: Content, home: Path, flags: Content) -> Study:
    """The content's paths are relative to `home`, and those of the flags to the current folder."""
    for name, table in content["algorithms"].items():
        if name in problem.study_type.built_in:
            raise InputError(f"{name} is built in; give your algorithm another name")
        table["home"] = home
    for experiment in content["experiments"].values():
        _declare(problem, content, experiment, home)
    written = problem.study_type.validated(content)
    for claim in written.claims.values():
        if claim.unreadable:
            raise InputError(claim.unreadable)
    _check_references(written)
    _override(problem, content, written, flags)
    return problem.study_type.validated(content)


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


def _override(problem: Problem, content: Content, written: Study, flags: Content) -> None:
    schema = written.row_schema
    axis_keys = [axis.key for axis in schema.axes.values()]
    known = {*STUDY_FLAGS, *EXPERIMENT_FLAGS, *axis_keys, *problem.flags, "at", "experiments"}
    if strangers := sorted(flags.keys() - known):
        raise unknown("setting", strangers[0], sorted(known))
    if not isinstance(at := flags.get("at", {}), dict):
        raise InputError('at gives values by variable, as in {"length": 100}')
    for name, levels in at.items():
        if name not in schema.axes:
            raise unknown("variable", name, schema.axes)
        if name != schema.size:
            flags = flags | {schema.axes[name].key: levels}
    content |= {name: flags[name] for name in STUDY_FLAGS if name in flags}
    if chosen := flags.get("experiments"):
        _narrow(content, written, chosen)
    for experiment in content["experiments"].values():
        if "sizes" in flags:
            experiment["more_sizes"] = {}
            if flags["sizes"] != "auto":
                experiment |= dict.fromkeys(AUTOMATIC_KEYS)
        if "algorithms" in flags:
            kept, more = flags["algorithms"], experiment.get("more_sizes", {})
            experiment["more_sizes"] = {name: more[name] for name in more if name in kept}
        experiment |= {key: flags[key] for key in (*EXPERIMENT_FLAGS, *axis_keys) if key in flags}
        if schema.size in at:
            experiment["smallest_size"] = _starting_size(experiment, schema.size, at[schema.size])
        problem.override(content, experiment, flags)
        _declare(problem, content, experiment, Path())


def _starting_size(experiment: Content, size: str, levels: Any) -> Any:
    first, *others = levels if isinstance(levels, list) and levels else [levels]
    if others or experiment.get("sizes") != "auto":
        raise InputError(
            f"--at {size}= takes one value, where automatic sizes start; list several with --sizes"
        )
    return first


def _narrow(content: Content, written: Study, chosen: list[str]) -> None:
    """Keep the chosen experiments, and the claims that need no other."""
    for name in chosen:
        if name not in written.experiments:
            raise unknown("experiment", name, written.experiments)
    content["experiments"] = {name: content["experiments"][name] for name in chosen}
    content["claims"] = {
        name: content["claims"][name]
        for name, claim in written.claims.items()
        if set(written.experiments_of(claim)) <= set(chosen)
    }


def _declare(problem: Problem, content: Content, experiment: Content, home: Path) -> None:
    """Give a table of its own to each function and command that an experiment names directly."""
    if (entries := experiment.get("algorithms")) is not None:
        experiment["algorithms"] = [
            _declared(entry, content["algorithms"], problem.study_type.built_in, home)
            for entry in (entries if isinstance(entries, list) else [entries])
        ]
    problem.declare(content, experiment, home)


def _declared(entry: Any, tables: Content, built_in: Mapping[str, object], home: Path) -> Any:
    """The name of the entry's table."""
    if is_code(entry):
        return _declare_table(name_of(entry), {"function": entry}, tables, built_in)
    if isinstance(entry, dict) and isinstance(command := entry.get("command"), str | list):
        return _declare_table(command_name(command), entry | {"home": home}, tables, built_in)
    if not isinstance(entry, str) or entry in tables or entry in built_in:
        return entry
    if PYTHON_NAME.fullmatch(entry):
        return declare_path(tables, "function", entry, home)
    if entry.endswith(".py") and " " not in entry:
        raise InputError(
            f"name the function too, as in {entry}:mine, "
            f'or run the whole script with --command "python {entry} {{data}}"'
        )
    if _looks_like_a_program(entry, home):
        line = entry if "{" in entry else f"{entry} {{data}}"
        raise InputError(
            f'{entry} looks like a program or a script; give it as --command "{line}", '
            "or in a study as a command"
        )
    if "." in entry and re.fullmatch(DOTTED, entry):
        return declare_path(tables, "function", ":".join(entry.rsplit(".", 1)), home)
    if not built_in:
        raise InputError(f"write a function as file.py:name or package.module:name, not {entry!r}")
    return entry


def _looks_like_a_program(entry: str, home: Path) -> bool:
    if re.search(r"[\s/{]", entry) or entry.lower().endswith(SCRIPTS):
        return True
    return os.path.isfile(home / entry) or bool(shutil.which(entry))  # noqa: PTH113 (never raises)


def _declare_table(
    stem: str, table: Content, tables: Content, built_in: Mapping[str, object]
) -> str:
    """Returns its name, which is numbered if another contender has it."""
    for number in count(1):
        name = f"{stem}-{number}" if number > 1 else stem
        if name not in built_in and table.items() <= tables.setdefault(name, table).items():
            break
    return name


def declare_path(tables: Content, key: str, path: str, home: Path) -> str:
    """Add a table with this one key. Returns its name, which holds no absolute path."""
    name = Path(path).name if Path(path).is_absolute() else path
    if tables.setdefault(name, {key: path, "home": home}).get(key) != path:
        raise InputError(f"two files are called {name}; name them with relative paths")
    return name
