"""`medbench cluster`."""

from pathlib import Path
from typing import Any

import click

from medbench.cli.options import READING, Commas
lazy from medbench.api.cluster_file import cluster_file
lazy from medbench.clustering.datasets.data_file import DataFile
lazy from medbench.report.console import make_console, show
lazy from medbench.report.progress import Progress


@click.command()
@click.argument("file")
@click.option(
    "--k",
    "ks",
    type=Commas(click.INT),
    metavar="3|2,3,4",
    help="Of several, the best silhouette wins.",
)
@click.option(
    "--algorithm", metavar="NAME", help="Usually fasterpam, or onebatch-pam for many rows."
)
@click.option(
    "--metric", default="euclidean", metavar="NAME", help="gower takes categories and gaps."
)
@click.option(
    "--out", type=Path, metavar="FILE", help="A CSV of the rows, with cluster and is_medoid."
)
@click.option("--gap", is_flag=True, help="Certify how far the cost can be above the optimum.")
@READING
@click.option("--seed", type=click.IntRange(min=0), default=0, help="For the random start.")
@click.option("--threads", type=click.IntRange(1, 1024), default=1, help="Usually 1.")
def cluster(
    file: str,
    ks: list[int] | None,
    algorithm: str | None,
    metric: str,
    out: Path | None,
    gap: bool,
    seed: int,
    threads: int,
    **reading: Any,
) -> None:
    """Cluster the rows of a file, and show the medoids."""
    spec = DataFile(
        file=file, **{name: value for name, value in reading.items() if value is not None}
    )
    with Progress(visible=True) as progress:
        tables = cluster_file(spec, ks, algorithm, metric, out, gap, seed, threads, progress)
    for table in tables:
        show(make_console(), table)
