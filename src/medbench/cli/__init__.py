"""The `medbench` command. Each command imports what it needs when it runs, so help is quick."""

import sys
from typing import Any

import click

from medbench import __version__
from medbench.cli.analyse import check, compare, fit, plot
from medbench.cli.cluster import cluster
from medbench.cli.listing import list_all
from medbench.cli.run import audit, run
from medbench.errors import CodeError, InputError
from medbench.report.text import plain


class OneLineErrors(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except MemoryError:
            status, message = 2, "Error: there is not enough memory"
        except KeyboardInterrupt:
            status, message = 130, "Interrupted."
        except BrokenPipeError:
            raise
        except click.UsageError as error:
            status, message = 2, f"Error: {error.format_message()}"
        except CodeError as error:  # the only message of several lines
            click.echo("\n".join(map(plain, f"Error: {error}".splitlines())), err=True)
            sys.exit(2)
        except InputError as error:
            status, message = 2, f"Error: {error}"
        except OSError as error:
            place = f": {error.filename}" if error.filename else ""
            status, message = 2, f"Error: {error.strerror or error}{place}"
        click.echo(plain(message), err=True)
        sys.exit(status)


@click.group(
    cls=OneLineErrors,
    commands=[run, audit, cluster, plot, check, fit, compare, list_all],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def main() -> None:
    """Put claims about clustering algorithms, and any other code, to the test."""
