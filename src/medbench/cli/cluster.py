import click


@click.command()
def cluster() -> None:
    pass
