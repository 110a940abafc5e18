"""`medbench list`."""

import tomllib

import click


@click.command("list")
def list_all() -> None:
    """Show the algorithms, data sets and studies."""
    from medbench.api.problems import bundled_studies
    from medbench.clustering.algorithms.catalogue import ALGORITHMS
    from medbench.clustering.datasets import BUNDLED
    from medbench.clustering.datasets.generators import GENERATORS
    from medbench.clustering.kernels.metrics import METRICS
    from medbench.clustering.study import BUILT_IN
    from medbench.files import read_text

    studies = bundled_studies()
    sections = {
        "Algorithms": [
            (
                name,
                ALGORITHMS[name].summary if name in ALGORITHMS else f"{each.target} with no matrix",
            )
            for name, each in BUILT_IN.items()
        ],
        "Data sets": [(name, each.__doc__ or "") for name, each in GENERATORS.items()]
        + [(name, "Real data, as scikit-learn ships it.") for name in BUNDLED],
        "Studies": [(name, tomllib.loads(read_text(studies[name]))["title"]) for name in studies],
    }
    page = click.HelpFormatter()
    for title, rows in sections.items():
        with page.section(title):
            page.write_dl(rows)
    with page.section("Metrics"):
        page.write_text(", ".join(METRICS))
    click.echo(page.getvalue(), nl=False)
