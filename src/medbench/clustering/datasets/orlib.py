"""The OR-Library's p-median format: `vertices edges k`, then one `from to length` per line."""

import re

import numpy as np
from scipy.sparse.csgraph import shortest_path

from medbench.clustering.datasets.dataset import Dataset
from medbench.clustering.kernels.memory import require_matrix
from medbench.errors import InputError

TRIPLE = re.compile(r"\s*(\d+)[ \t]+(\d+)[ \t]+(\d+)[ \t]*\n")


def read_orlib(name: str, text: str) -> Dataset | None:
    """None if the text is not in this format."""
    if not (first := TRIPLE.match(text)) or re.search(r"[^\d\s]", text):
        return None
    n, edges, k = map(int, first.groups())
    lines = [line.split() for line in text[first.end() :].splitlines() if line.strip()]
    if not lines or any(len(line) != 3 for line in lines) or not 1 <= k <= n <= edges + 1:
        return None
    if not all(1 <= int(end) <= n for line in lines for end in line[:2]):
        if len(lines) != edges:
            return None
        raise InputError(f"{name}: an edge ends outside the vertices 1 to {n}")
    if len(lines) != edges:
        raise InputError(
            f"{name} starts like an OR-Library file of {edges} edges but has {len(lines)}; "
            "if it holds points, give it a header"
        )
    require_matrix(n)
    graph = np.ma.masked_all((n, n))
    for start, end, length in lines:  # where an edge is repeated, the last length stands
        graph[int(start) - 1, int(end) - 1] = graph[int(end) - 1, int(start) - 1] = float(length)
    matrix = shortest_path(graph, directed=False)
    if not np.isfinite(matrix).all():
        raise InputError(f"{name}: the graph is not connected")
    summary = f"an OR-Library graph of {n:,} vertices and {edges:,} edges, k = {k}"
    return Dataset(matrix, None, summary, is_matrix=True, k=k, whole=True)
