"""How a study of clustering is read, and fitted to its data."""

from pathlib import Path
from typing import Any

import pandas as pd

from medbench.bench.free_memory import available_bytes
from medbench.bench.loading import declare_path
from medbench.bench.problem import Inputs, Problem
from medbench.bench.study.base import Content
from medbench.clustering import format1
from medbench.clustering.algorithms.catalogue import ALGORITHMS
from medbench.clustering.datasets import BUNDLED
from medbench.clustering.datasets.data_file import DataFile
from medbench.clustering.datasets.dataset import Dataset, bundled
from medbench.clustering.datasets.generators import GENERATORS
from medbench.clustering.datasets.instance import Source, identity, width
from medbench.clustering.inputs import ClusteringInputs
from medbench.clustering.schema import AXES, DATA_AXES, SCHEMA
from medbench.clustering.study import ClusteringExperiment, ClusteringStudy
from medbench.errors import InputError, unknown
lazy from medbench.clustering.datasets.points import to_points  # it needs Numba
lazy from medbench.clustering.datasets.user_file import read_data  # it needs Numba

READING_FLAGS = tuple(name for name in DataFile.model_fields if name not in ("home", "file"))
MOST_LABELS = 5_000_000  # that a picture may store


class ClusteringProblem(Problem):
    study_type = ClusteringStudy
    flags = ("data", "metric", "gap", *READING_FLAGS)

    def declare(self, content: Content, experiment: Content, home: Path) -> None:
        """Give a table of its own to a file that the experiment names directly."""
        tables, name = content.setdefault("data", {}), experiment.get("data", "table5")
        for table in tables.values():
            if "file" in table:
                table.setdefault("home", home)
        if isinstance(name, str) and name not in (known := [*tables, *GENERATORS, *BUNDLED]):
            if not (Path(name).suffix or (home / name).exists()):
                raise unknown("data set", name, known)
            experiment["data"] = declare_path(tables, "file", name, home)

    def override(self, content: Content, experiment: Content, flags: Content) -> None:
        if "data" in flags:
            _change_data(experiment, flags)
        experiment |= {name: flags[name] for name in ("metric", "gap") if name in flags}
        if "algorithms" in flags and experiment.get("picture") not in flags["algorithms"]:
            experiment["picture"] = None
        if experiment.get("picture"):  # it shows one instance
            lists = [axis.key for axis in AXES.values() if isinstance(flags.get(axis.key), list)]
            experiment |= {key: min(flags[key]) for key in lists}
        if reading := {name: flags[name] for name in READING_FLAGS if name in flags}:
            self.declare(content, experiment, Path())
            table = content["data"].get(experiment.get("data"), {})
            if "file" not in table:
                flag = next(iter(reading)).replace("_", "-")
                raise InputError(f"--{flag} goes with --data FILE")
            table |= reading

    def fitted(self, study: ClusteringStudy) -> tuple[ClusteringStudy, dict[str, Inputs]]:
        sources, experiments = _Sources(study), {}
        for name, experiment in study.experiments.items():
            experiment = experiment.model_copy(update={"data": _data_for(study, name)})
            source = sources.of(experiment)
            try:
                experiments[name] = _fitted(study, name, experiment, source)
                sources.check(experiments[name])
            except InputError as error:
                place = f"experiment {name}: " if len(study.experiments) > 1 else ""
                raise InputError(f"{place}{error}") from None
        used = {name: spec for name, spec in study.data.items() if name in sources.by_name}
        identities = {name: identity(source) for name, source in sources.by_name.items()}
        inputs: dict[str, Inputs] = {
            name: ClusteringInputs(
                name=each.data,
                source=sources.by_name[each.data],
                identity=identities[each.data],
                metric=each.metric,
                quality=each.quality,
                silhouette=bool(each.silhouette),
                gap=each.gap,
                is_pictured=bool(each.picture),
            )
            for name, each in experiments.items()
        }
        return study.changed(experiments=experiments, data=used), inputs

    def upgraded(
        self, format_version: int, study: ClusteringStudy, trials: pd.DataFrame
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        if format_version == 1:
            return format1.upgraded(study, trials)
        return super().upgraded(format_version, study, trials)


def _change_data(experiment: Content, flags: Content) -> None:
    """Sizes and noise levels that were chosen for other data are dropped."""
    is_for_other_data = flags["data"] not in GENERATORS and "sizes" not in flags
    if is_for_other_data and experiment.get("sizes") != "auto":
        experiment |= {"sizes": None, "more_sizes": {}}
    if flags["data"] != experiment.get("data", "table5") and "noise" not in flags:
        experiment["noise"] = None
    experiment["data"] = flags["data"]


class _Sources:
    """Each data set is read once, however many experiments use it."""

    def __init__(self, study: ClusteringStudy) -> None:
        self._study = study
        self._read_under: dict[str, str] = {}  # the metric, by data set
        self.by_name: dict[str, Source] = {}

    def of(self, experiment: ClusteringExperiment) -> Source:
        name, is_gower = experiment.data, experiment.metric == "gower"
        spec = self._study.data.get(name) or GENERATORS.get(name)
        if spec and not isinstance(spec, DataFile) and is_gower:
            raise InputError(
                "gower scales each column by its range, so it needs a file or real data"
            )
        if (self._read_under.setdefault(name, experiment.metric) == "gower") != is_gower:
            raise InputError(f"give {name} a second [data] table to read it for gower")
        if name in self.by_name:
            return self.by_name[name]
        if isinstance(spec, DataFile):
            self.by_name[name] = read_data(spec, experiment.metric)
        else:
            self.by_name[name] = spec or bundled(name, experiment.metric)
        return self.by_name[name]

    def check(self, experiment: ClusteringExperiment) -> None:
        """Reading checked the values for one metric, and this experiment's may ask more."""
        name, source = experiment.data, self.by_name[experiment.data]
        if not isinstance(source, Dataset) or experiment.metric == self._read_under[name]:
            return
        try:
            to_points(source.values, experiment.metric)
        except InputError as error:
            raise InputError(f"{name}, counting its values from 0: {error}") from None


def _varied_axes(study: ClusteringStudy, name: str) -> list[str]:
    """Those of the data that the experiment sets or must grow."""
    grown = {variable for direction in study.directions(name) for variable in direction}
    experiment = study.experiments[name]
    return [axis for axis in DATA_AXES if axis in grown or experiment.levels(AXES[axis])]


def _data_for(study: ClusteringStudy, name: str) -> str:
    """If it names none, the first generator that has the variables which it varies."""
    experiment = study.experiments[name]
    if "data" in experiment.model_fields_set:
        return experiment.data
    variables = set(_varied_axes(study, name)) & set(SCHEMA.variables)
    able = (each for each in GENERATORS if variables <= GENERATORS[each].axes.keys())
    return next(able, experiment.data)


def _fitted(
    study: ClusteringStudy, name: str, experiment: ClusteringExperiment, source: Source
) -> ClusteringExperiment:
    dataset = source if isinstance(source, Dataset) else None
    is_matrix, metric = bool(dataset and dataset.is_matrix), experiment.metric
    if is_matrix and metric == "euclidean":
        metric = "precomputed"
    if is_matrix != (metric == "precomputed"):
        kind = "distances" if is_matrix else "points"
        raise InputError(f"{experiment.data} holds {kind}, so the metric cannot be {metric}")
    ks = experiment.k or [(dataset and dataset.k) or AXES["k"].first]
    changes: dict[str, Any] = study.defaults_for(name) | {"metric": metric, "k": ks}
    if not experiment.sizes and dataset:
        changes["sizes"] = dataset.doubling_sizes(max(16, 2 * ks[-1]))
    if not experiment.sizes and experiment.picture:
        changes["sizes"] = changes["sizes"][-1:]
    for axis in _varied_axes(study, name):
        if axis not in source.axes:
            raise InputError(f"{experiment.data} has no {AXES[axis].title} to set")
    for axis, usual in source.axes.items():
        if usual is not None and not experiment.levels(AXES[axis]):
            changes[AXES[axis].key] = [usual]
    if "algorithms" not in experiment.model_fields_set:
        suited = [each for each in experiment.algorithms if metric in ALGORITHMS[each].metrics]
        changes["algorithms"] = suited
    if experiment.silhouette is None:
        is_claimed = any(claim.measure == "silhouette" for claim in study.claims_on(name))
        changes["silhouette"] = experiment.quality and (bool(dataset) or is_claimed)
    fitted = experiment.model_copy(update=changes)
    _check_grid(fitted, source)
    return fitted


def _check_grid(experiment: ClusteringExperiment, source: Source) -> None:
    least_needed = len(source.values) if isinstance(source, Dataset) else 4 * experiment.k[-1]
    sizes = experiment.listed_sizes() or [experiment.smallest_size or least_needed]
    if experiment.k[-1] > sizes[0]:
        raise InputError(f"k = {experiment.k[-1]:,} is more than n = {sizes[0]:,}")
    if experiment.picture:
        labels = experiment.trial_count(SCHEMA) * sizes[-1]
        if experiment.metric == "precomputed" or labels > MOST_LABELS:
            raise InputError(
                f"a picture needs points, and at most {MOST_LABELS:,} over all its runs"
            )
        if len(list(experiment.cells(SCHEMA, sizes))) > 1:
            raise InputError("a picture shows one instance, so it takes one value on each axis")
    n, d = sizes[-1], max(experiment.d or [width(source)])
    if not isinstance(source, Dataset):
        if 32 * n * d > available_bytes():
            raise InputError(f"the data for n = {n:,} would not fit in memory")
        return
    if n > (rows := len(source.values)):
        raise InputError(f"n = {n:,} is more than {experiment.data}'s {rows:,} rows")
    if d > width(source):
        raise InputError(f"d = {d:,} is more than {experiment.data}'s {width(source):,} columns")
