"""From the table that people have to the clusters that they want: `medbench cluster`."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from medbench.api.clustering import cluster_points
from medbench.clustering.algorithms import dispatch
from medbench.clustering.algorithms.catalogue import look_up
from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.checking import gap_of, partition_of
from medbench.clustering.datasets.data_file import DataFile
from medbench.clustering.datasets.dataset import Dataset
from medbench.clustering.datasets.instance import Instance
from medbench.clustering.datasets.user_file import read_with_sheet
from medbench.clustering.kernels.metrics import METRICS
from medbench.clustering.schema import BOUND_LIMIT
from medbench.clustering.scores import SCORES, Case
from medbench.errors import InputError, TooLarge
from medbench.report import text
from medbench.report.progress import Progress
from medbench.report.text_table import TextTable
from medbench.tables.write import write_numbers, write_table

MOST_FOR_FASTERPAM = (
    10_000  # points, up to which FasterPAM's matrix takes a second or two and under 1 GB
)
SHOWN_COLUMNS = 12  # columns of a medoid's row


@dataclass(frozen=True)
class Choice:
    k: int
    result: Clustering
    silhouette: float
    ari: float
    gap: float


def cluster_file(
    spec: DataFile,
    ks: list[int] | None,
    algorithm: str | None,
    metric: str,
    out: Path | None,
    gap: bool,
    seed: int,
    threads: int,
    progress: Progress,
) -> list[TextTable]:
    """Write the clustering with the best silhouette to `out`, and return what to show."""
    look_up(algorithm or "fasterpam", metric, {})
    if out:
        _check_destination(out, spec)
    progress.step(f"reading {spec.file}")
    dataset, sheet = read_with_sheet(spec, metric)
    progress.say(f"{spec.file}: {dataset.summary}")
    n, metric = len(dataset.values), "precomputed" if dataset.is_matrix else metric
    ks = sorted(set(ks or filter(None, [dataset.k])))
    if not (ks and ks[0] >= 1 and ks[-1] <= n):
        raise InputError(f"give --k, the number of clusters: from 1 to the {n:,} rows")
    if gap and n > BOUND_LIMIT:
        raise TooLarge(f"--gap goes up to {BOUND_LIMIT:,} rows, and this file has {n:,}")
    if not algorithm:
        is_quick = n <= MOST_FOR_FASTERPAM or METRICS[metric].fold is None
        algorithm = "fasterpam" if is_quick else "onebatch-pam"
        why = "" if is_quick else f", as there are over {MOST_FOR_FASTERPAM:,} rows"
        progress.say(f"Using {algorithm}{why}.")
    data, choices, notes = dataset.values, [], []
    for k in ks:
        progress.step(f"k = {k}: clustering {n:,} rows", announce=n > MOST_FOR_FASTERPAM)
        result = cluster_points(data, k, algorithm, metric, seed, threads, True, {})
        case = Case(Instance(data, dataset.labels), partition_of(result, n), k, metric)
        progress.step(f"k = {k}: scoring")
        scores = [SCORES[name](case) for name in ("silhouette", "ari")]
        if result.medoids is None:
            result.cost = SCORES["cost"](case)  # as in any table, from the clusters' medoids
            result.medoids = case.medoids
        if gap:
            progress.step(f"k = {k}: bounding the optimum", announce=n > MOST_FOR_FASTERPAM / 2)
        scores.append(
            gap_of(result.cost, dispatch.bound(data, k, metric, threads))
            if gap and result.cost is not None
            else None
        )
        choices.append(Choice(k, result, *(np.nan if score is None else score for score in scores)))
        notes += case.notes
        if not result.converged:
            notes.append(f"{algorithm} did not converge at k = {k}")
    best = max(choices, key=lambda choice: np.nan_to_num(choice.silhouette, nan=-2))
    rows = sheet.as_saved() if sheet else pd.DataFrame({"vertex": range(1, n + 1)})
    if out:
        progress.step(f"writing {out}")
        _write(out, rows, best.result)
    lines = sheet.cells.index if sheet else rows.vertex
    ending = (
        f"Wrote k = {best.k} to {out}." if out else "Add --out FILE to save each row's cluster."
    )
    return [
        _choices(choices, best, notes),
        _medoids(best, rows, np.asarray(lines), dataset, ending),
    ]


def _check_destination(out: Path, spec: DataFile) -> None:
    for source in map(Path, filter(None, [spec.file, spec.labels])):
        for target in (out, out.with_name(f"{out.name}.part")) if out.name else ():
            if target.exists() and source.exists() and target.samefile(source):
                raise InputError(f"--out would overwrite {source}; choose another name")
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"--out must name a file in a folder that exists, not {out}")
    if out.suffix.lower() in (".xlsx", ".parquet", ".npy", ".gz", ".arff"):
        raise InputError(f"--out is written as CSV, so it cannot be called {out.name}")


def _write(out: Path, rows: pd.DataFrame, result: Clustering) -> None:
    is_medoid = np.zeros(len(rows), bool)
    is_medoid[[] if result.medoids is None else result.medoids] = True
    added = pd.DataFrame({"cluster": result.labels, "is_medoid": is_medoid}, rows.index)
    rows = pd.concat(
        [rows.rename(columns={name: f"{name}_original" for name in added}), added], axis=1
    )
    if all(kind.kind in "biuf" for kind in rows.dtypes):
        return write_numbers(out, rows)
    return write_table(out, rows.assign(is_medoid=np.where(is_medoid, "true", "false")))


def _choices(choices: list[Choice], best: Choice, notes: list[str]) -> TextTable:
    rows = [
        [
            str(each.k),
            text.number(np.nan if each.result.cost is None else each.result.cost, 6),
            text.percent_at_most(each.gap),
            text.number(each.silhouette),
            text.number(each.ari),
            "best silhouette" if each is best and len(choices) > 1 else "",
        ]
        for each in choices
    ]
    columns = ["k", "cost", "above the optimum by at most", "silhouette", "adjusted Rand", ""]
    return TextTable(
        "choices", "Quality", columns, rows, [f"Note: {note}." for note in dict.fromkeys(notes)]
    )


def _medoids(
    best: Choice, rows: pd.DataFrame, lines: np.ndarray, dataset: Dataset, ending: str
) -> TextTable:
    count = SHOWN_COLUMNS if rows.shape[1] <= SHOWN_COLUMNS else SHOWN_COLUMNS // 2
    shown = rows.iloc[:, : 1 if dataset.is_matrix else count]
    medoids, body = best.result.medoids, []
    for label, size in enumerate(np.bincount(best.result.labels)):
        cells = [""] * (1 + shown.shape[1])
        if medoids is not None:
            cells = [
                str(lines[medoids[label]]),
                *map(_brief, shown.iloc[[medoids[label]]].astype(object).iloc[0]),
            ]
        body.append([str(label), f"{size:,}", *cells])
    cut = []
    if shown.shape[1] < rows.shape[1] and not dataset.is_matrix:
        cut.append(f"The first {shown.shape[1]} of {rows.shape[1]:,} columns are shown.")
    return TextTable(
        "medoids",
        f"Medoids at k = {best.k}",
        ["cluster", "size", "row", *shown.columns],
        body,
        [*cut, ending],
    )


def _brief(cell: object) -> str:
    written = "" if cell is None or cell is pd.NA or cell != cell else str(cell)
    return (
        f"{float(written):.6g}"
        if re.fullmatch(r"-?\d*\.\d{7,}(e[+-]?\d+)?", written)
        else written[:40]
    )
