"""Flags that several commands share."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

from medbench.bench.schema import AXES

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class Commas(click.ParamType):
    name = "list"

    def __init__(self, item: click.ParamType, *words: str) -> None:
        self._item, self._words = item, words

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> object:
        if value in self._words:
            return value
        return [self._item.convert(each.strip(), param, ctx) for each in value.split(",")]


def together(*options: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


NAMES = Commas(click.STRING)
OUT = click.option(
    "--out", type=Path, metavar="DIR", help="Run folder; an existing one is resumed."
)
HEADER = click.option("--header/--no-header", default=None, help="Settle a doubtful first row.")
METRIC = click.option("--metric", metavar="NAME", help="See medbench list.")
GRID = together(
    *(
        click.option(
            f"--{axis.key}",
            type=Commas(click.types.convert_type(axis.type), *["auto"] * (name == "n")),
            metavar="A,B",
            help=f"Values of {name}, the {axis.title}{', or auto' * (name == 'n')}.",
        )
        for name, axis in AXES.items()
    )
)
READING = together(
    click.option("--label-column", metavar="NAME", help="The file's true clusters."),
    click.option("--labels", metavar="FILE", help="The true clusters, in a file of their own."),
    click.option("--noise-label", metavar="LABEL", help="The true label that means no cluster."),
    click.option("--columns", type=NAMES, metavar="A,B", help="The file's coordinates."),
    click.option("--standardise", is_flag=True, default=None, help="Scale columns to deviation 1."),
    HEADER,
)
SETTINGS = together(
    click.option("--data", metavar="NAME|FILE", help="A data set, or a file of your own."),
    READING,
    METRIC,
    click.option("--seed", type=int, help="From which every instance and start derives."),
    click.option("--threads", type=int, help="For each call; usually 1."),
)
