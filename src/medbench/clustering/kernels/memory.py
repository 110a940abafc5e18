"""Whether a distance matrix fits in memory."""

from medbench.bench.free_memory import available_bytes
from medbench.errors import TooLarge

HEADROOM = 0.8
TRIVIAL = 2**25  # bytes; asking the system would take longer than filling a matrix this small


def fits(count: int) -> bool:
    return count <= TRIVIAL or count <= HEADROOM * available_bytes()


def require_matrix(n: int, itemsize: int = 8) -> None:
    if not fits(itemsize * n * n):
        raise TooLarge(
            f"the distance matrix for n = {n:,} needs {itemsize * n * n / 1e9:,.1f} GB of memory, "
            f"and {HEADROOM * available_bytes() / 1e9:,.1f} GB can be spared"
        )
