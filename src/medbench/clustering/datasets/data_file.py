"""How a study describes a user's file."""

from medbench.bench.study.base import Located, Names


class DataFile(Located):
    file: str
    labels: str | None = None  # a second file
    label_column: str | None = None
    noise_label: str | None = None
    columns: Names | None = None
    standardise: bool = False
    header: bool | None = None
