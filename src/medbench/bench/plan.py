"""Fit a study to its data, and refuse what cannot run before any work starts."""

from dataclasses import dataclass
from typing import Any

from medbench.bench import fingerprints
from medbench.bench.machine import machine, versions
from medbench.bench.measuring.task import Entry
from medbench.bench.schema import AXES, MEASURES, Cell, Trial
from medbench.bench.store import DataFacts, Facts
from medbench.bench.study.load import validated
from medbench.bench.study.model import Experiment, Study
from medbench.bench.study.order import Direction
from medbench.clustering.algorithms.catalogue import ALGORITHMS
from medbench.clustering.contenders.runner import runner_for
from medbench.clustering.datasets.dataset import Dataset, bundled
from medbench.clustering.datasets.generators import GENERATORS
from medbench.clustering.datasets.instance import Source, identity, seed_of, width
from medbench.clustering.datasets.spec import DataFile
from medbench.clustering.datasets.user_file import read_data
from medbench.clustering.kernels.memory import available_bytes
from medbench.errors import InputError
from medbench.files import without_paths

DEFAULT_SIZES = [300, 600, 1200, 2400, 4800]
DEFAULT_BUDGET = 60
MOST_LABELS = 5_000_000  # that a picture may store


@dataclass(frozen=True)
class Plan:
    study: Study
    sources: dict[str, Source]
    identities: dict[str, str]
    entries: dict[str, Entry]

    def facts(self) -> Facts:
        """What a resumed run must share with its first part."""
        foreign = {name: e for name, e in self.entries.items() if not e.entrant.is_builtin}
        libraries: dict[str, str] = {}
        for entry in foreign.values():
            libraries |= fingerprints.library_versions(entry.entrant)
        study = self.study.stored()
        for part in ("data", "algorithms"):
            study[part] = without_paths(study[part])
        return Facts(
            study=study,
            data={name: _facts(s) for name, s in self.sources.items() if isinstance(s, Dataset)},
            code={"medbench": fingerprints.own_fingerprint()}
            | {
                name: entry.fingerprint + fingerprints.program_fingerprint(entry.entrant)
                for name, entry in foreign.items()
            },
            versions=libraries | versions(),
            machine=machine(),
            threads=self.study.threads,
        )

    def ordered(self, trials: list[Trial]) -> list[Trial]:
        """Replicates outermost and algorithms shuffled, so that drift cannot pass for growth."""
        rank = {name: place for place, name in enumerate(self.study.experiments)}

        def place(t: Trial) -> tuple[object, ...]:
            return t.replicate, rank[t.experiment], t.at[::-1], seed_of(self.study.seed, t)

        return sorted(trials, key=place)

    def directions(self, name: str) -> list[Direction]:
        return _directions(self.study, name)


def _directions(study: Study, name: str) -> list[Direction]:
    """What an experiment with automatic sizes must grow, for its claims or because it says so."""
    found: list[Direction] = [(variable,) for variable in study.experiments[name].sweep or []]
    for claim in study.claims_on(name):
        found += claim.formula.directions if claim.formula else [(v,) for v in claim.swept]
    return list(dict.fromkeys(found)) if study.experiments[name].is_auto else []


def _facts(dataset: Dataset) -> DataFacts:
    labels = None if dataset.labels is None else Dataset(dataset.labels).digest()
    return DataFacts(values=dataset.digest(), labels=labels, read=dataset.summary)


def make_plan(study: Study) -> Plan:
    sources: dict[str, Source] = {}
    experiments: dict[str, Experiment] = {}
    is_coded: dict[str, bool] = {}  # for gower
    for name, experiment in study.experiments.items():
        grows_d = any("d" in direction for direction in _directions(study, name))
        if (experiment.d or grows_d) and "data" not in experiment.model_fields_set:
            experiment = experiment.model_copy(update={"data": "blobs"})
        if experiment.data not in sources:
            sources[experiment.data] = _source(study, experiment)
        try:
            is_gower = experiment.metric == "gower"
            clashes = is_coded.setdefault(experiment.data, is_gower) != is_gower
            if clashes and isinstance(sources[experiment.data], Dataset):
                raise InputError(
                    f"give {experiment.data} a second [data] table to read it for gower"
                )
            experiment = experiment.model_copy(
                update={"d": experiment.d or ([2] if grows_d else None)}
            )
            experiments[name] = _fitted(study, name, experiment, sources[experiment.data])
        except InputError as error:
            place = f"experiment {name}: " if len(study.experiments) > 1 else ""
            raise InputError(f"{place}{error}") from None
    used = {name for experiment in experiments.values() for name in experiment.algorithms}
    study = validated(
        dict(study)
        | {"experiments": experiments}
        | {"data": {name: spec for name, spec in study.data.items() if name in sources}}
        | {"algorithms": {name: spec for name, spec in study.algorithms.items() if name in used}}
    )
    return Plan(study, sources, {name: identity(s) for name, s in sources.items()}, _entries(study))


def _entries(study: Study) -> dict[str, Entry]:
    entries = {}
    for name, entrant in study.entrants().items():
        entrant = entrant.model_copy(update={"home": entrant.home.resolve()})
        for metric in {
            each.metric for each in study.experiments.values() if name in each.algorithms
        }:
            try:
                runner_for(entrant).validate(metric)
            except InputError as error:
                raise InputError(
                    f"{name}: {error}" if name in study.algorithms else str(error)
                ) from None
        for file in entrant.files:
            if not (entrant.home / file).is_file():
                raise InputError(f"{name}: there is no file {file}")
        entries[name] = Entry(name, entrant, fingerprints.fingerprint(entrant))
    return entries


def _source(study: Study, experiment: Experiment) -> Source:
    spec = study.data.get(experiment.data) or GENERATORS.get(experiment.data)
    if isinstance(spec, DataFile):
        return read_data(spec, experiment.metric)
    if spec and experiment.metric == "gower":
        raise InputError("gower scales each column by its range, so it needs a file or real data")
    return spec or bundled(experiment.data, experiment.metric)


def _fitted(study: Study, name: str, experiment: Experiment, source: Source) -> Experiment:
    dataset = source if isinstance(source, Dataset) else None
    is_matrix, metric = bool(dataset and dataset.is_matrix), experiment.metric
    if is_matrix and metric == "euclidean":
        metric = "precomputed"
    if is_matrix != (metric == "precomputed"):
        kind = "distances" if is_matrix else "points"
        raise InputError(f"{experiment.data} holds {kind}, so the metric cannot be {metric}")
    ks = experiment.k or [(dataset and dataset.k) or 3]
    sizes: Any = experiment.sizes or (
        dataset.ladder(max(16, 2 * ks[-1])) if dataset else DEFAULT_SIZES
    )
    sizes = sizes[-1:] if experiment.picture and not experiment.sizes else sizes
    changes: dict[str, Any] = {"metric": metric, "k": ks, "sizes": sizes}
    for axis in Cell._field_defaults:
        if getattr(experiment, key := AXES[axis].key) and axis not in source.axes:
            raise InputError(f"{experiment.data} has no {AXES[axis].title} to set")
        if not getattr(experiment, key) and source.axes.get(axis) is not None:
            changes[key] = [source.axes[axis]]
    if "algorithms" not in experiment.model_fields_set:
        changes["algorithms"] = [
            a for a in experiment.algorithms if metric in ALGORITHMS[a].metrics
        ]
    if experiment.is_auto:
        changes["budget"] = experiment.budget or DEFAULT_BUDGET
    claimed = {claim.measure for claim in study.claims_on(name)}
    if experiment.silhouette is None:
        changes["silhouette"] = experiment.quality and (bool(dataset) or "silhouette" in claimed)
    if experiment.instructions is None:
        timed = not claimed or any(MEASURES[measure].nature == "time" for measure in claimed)
        changes["instructions"] = (experiment.is_auto and timed) or "instructions" in claimed
    fitted = experiment.model_copy(update=changes)
    _check_grid(fitted, source)
    return fitted


def _check_grid(experiment: Experiment, source: Source) -> None:
    sizes = sorted({n for name in experiment.algorithms for n in experiment.sizes_of(name)})
    if experiment.is_auto:
        sizes = [len(source.values) if isinstance(source, Dataset) else 4 * experiment.k[-1]]
    if experiment.k[-1] > sizes[0]:
        raise InputError(f"k = {experiment.k[-1]:,} is more than n = {sizes[0]:,}")
    if experiment.picture:
        if experiment.metric == "precomputed" or experiment.count() * sizes[-1] > MOST_LABELS:
            raise InputError(
                f"a picture needs points, and at most {MOST_LABELS:,} over all its runs"
            )
        if len(list(experiment.cells(sizes))) > 1:
            raise InputError("a picture shows one instance, so it takes one value on each axis")
    d = experiment.levels("d")[-1] or width(source)
    if not isinstance(source, Dataset):
        if 32 * sizes[-1] * d > available_bytes():
            raise InputError(f"the data for n = {sizes[-1]:,} would not fit in memory")
        return
    for axis, most, count, what in (
        ("n", sizes[-1], len(source.values), "rows"),
        ("d", d, width(source), "columns"),
    ):
        if most > count:
            raise InputError(f"{axis} = {most:,} is more than {experiment.data}'s {count:,} {what}")
    from medbench.clustering.kernels.validation import checked  # spares the rest Numba

    try:
        checked(source.values, experiment.metric)
    except InputError as error:
        raise InputError(f"{experiment.data}, counting its values from 0: {error}") from None
