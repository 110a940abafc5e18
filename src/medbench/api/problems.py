"""The problems that medbench knows, and how a study finds its own."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from medbench.bench import loading, plan
from medbench.bench.inputs.problem import InputProblem
from medbench.bench.plan import Plan
from medbench.bench.problem import Problem
from medbench.bench.study.base import Content
from medbench.bench.study.model import Study
from medbench.clustering.problem import ClusteringProblem
from medbench.errors import InputError, unknown
from medbench.files import PACKAGE

Described = str | os.PathLike[str] | Mapping[str, Any] | None
NOT_OF_THE_GRID = {*loading.STUDY_FLAGS, "gap", "budget", "largest_size", "experiments"}  # flags


def problem_of(content: Content) -> Problem:
    experiments = content.get("experiments")
    tables = experiments.values() if isinstance(experiments, Mapping) else ()
    has_input = any(isinstance(table, Mapping) and "input" in table for table in tables)
    return InputProblem() if has_input else ClusteringProblem()


def bundled_studies() -> dict[str, Path]:
    folder = PACKAGE / "configs"  # in a wheel; a checkout keeps the one copy at its top
    folder = folder if folder.is_dir() else PACKAGE.parents[1] / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_study(study: Described, **given: Any) -> Study:
    """Flags that are None were not given. With no study they make one, or else change `paper`."""
    flags = {flag: loading.plain_copy(value) for flag, value in given.items() if value is not None}
    if study is None:
        study = {"experiments": {"main": {}}} if flags.keys() - NOT_OF_THE_GRID else "paper"
    if isinstance(study, Mapping):
        content, home = loading.content_of(study), Path()
    else:
        path = _path_of(os.fspath(study))
        content, home = loading.read_content(path), path.parent
    if "command" in flags:
        others = flags.get("algorithms", [])
        others = others if isinstance(others, list) else [others]
        flags["algorithms"] = [*others, {"command": flags.pop("command")}]
    if (maker := flags.pop("input", None)) is not None:  # it settles the problem, so it goes first
        for experiment in content["experiments"].values():
            experiment["input"] = Path(maker) if isinstance(maker, str) else maker
    problem = problem_of(content)
    if misplaced := sorted(flags.keys() & set(ClusteringProblem.flags) - set(problem.flags)):
        flag = misplaced[0].replace("_", "-")
        raise InputError(f"--{flag} is for clustering, so it does not go with an input")
    return loading.load(problem, content, home, flags)


def make_plan(study: Study) -> Plan:
    return plan.make_plan(problem_of(study.stored()), study)


def _path_of(name: str) -> Path:
    path, bundled = Path(name), bundled_studies()
    if path.is_file() or path.suffix:
        return path
    if name not in bundled:
        raise unknown("study", name, bundled)
    return bundled[name]
