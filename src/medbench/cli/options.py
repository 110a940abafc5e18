"""Flags that several commands share."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

from medbench.clustering.schema import AXES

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


def _levels_by_variable(
    ctx: click.Context, param: click.Parameter, settings: tuple[str, ...]
) -> dict[str, object] | None:
    levels = {}
    for setting in settings:
        name, equals, values = setting.partition("=")
        if not equals:
            raise click.BadParameter(f"write it like length=100, not {setting!r}")
        levels[name.strip()] = Commas(click.INT).convert(values, param, ctx)
    return levels or None


def together(*options: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


NAMES = Commas(click.STRING)
OUT = click.option(
    "--out", type=Path, metavar="DIR", help="Run folder; an existing one is resumed."
)
HEADER = click.option("--header/--no-header", default=None, help="Settle a doubtful first row.")
METRIC = click.option("--metric", metavar="NAME", help="See medbench list.")
GRID = together(
    click.option(
        "--sizes",
        type=Commas(click.INT, "auto"),
        metavar="A,B",
        help="Values of n, or of the input's first variable; or auto.",
    ),
    *(
        click.option(
            f"--{axis.key}",
            type=Commas(click.types.convert_type(axis.type)),
            metavar="A,B",
            help=f"Values of {name}, the {axis.title}.",
        )
        for name, axis in AXES.items()
        if name != "n"
    ),
)
ANY_CODE = together(
    click.option(
        "--input",
        metavar="FILE.py:NAME",
        help="A function that makes the input. Its parameters, but for rng, are the variables.",
    ),
    click.option(
        "--command", metavar="LINE", help='A program to measure, such as "./kmed {data} {k}".'
    ),
    click.option(
        "--at",
        multiple=True,
        callback=_levels_by_variable,
        metavar="NAME=A,B",
        help="Values of a variable, or where it starts to grow. It may be repeated.",
    ),
    click.option("--largest-size", type=int, metavar="N", help="Where automatic sizes must stop."),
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
