"""How much memory can be had now, and whether a distance matrix fits in it."""

import resource
from collections.abc import Iterator
from pathlib import Path

import psutil

from medbench.errors import TooLarge

HEADROOM = 0.8
TRIVIAL = 2**25  # bytes; asking the system would take longer than filling a matrix this small
MEMBERSHIP, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def available_bytes() -> int:
    """Free memory, or less under `ulimit`, a container or a batch job."""
    used = psutil.Process().memory_info()
    spare = [psutil.virtual_memory().available, *(limit - used.rss for limit in _cgroup_limits())]
    for kind, taken in (
        (resource.RLIMIT_AS, used.vms),
        (resource.RLIMIT_DATA, getattr(used, "data", used.rss)),
    ):
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            spare.append(limit - taken)
    return max(0, min(spare))


def _cgroup_limits() -> Iterator[int]:
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controllers, name = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        file = "memory.limit_in_bytes" if controllers else "memory.max"  # version 1, or 2
        group = Path(name.lstrip("/"))
        for level in (group, *group.parents):
            limit = CGROUPS / controllers / level / file
            if limit.exists() and (text := limit.read_text().strip()).isdigit():
                yield int(text)


def fits(count: int) -> bool:
    return count <= TRIVIAL or count <= HEADROOM * available_bytes()


def require_matrix(n: int, itemsize: int = 8) -> None:
    if not fits(itemsize * n * n):
        raise TooLarge(
            f"the distance matrix for n = {n:,} needs {itemsize * n * n / 1e9:,.1f} GB of memory, "
            f"and {HEADROOM * available_bytes() / 1e9:,.1f} GB can be spared"
        )
