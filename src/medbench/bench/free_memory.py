"""How much memory can be had now."""

import resource
from collections.abc import Iterator
from pathlib import Path

import psutil

MEMBERSHIP, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By version of cgroups: the limit, all that the group holds, and the prefix of its statistics.
CGROUP_FILES = {
    1: ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
    2: ("memory.max", "memory.current", ""),
}


def free_bytes() -> int:
    """Free memory, or less in a container or a batch job."""
    return max(0, min([psutil.virtual_memory().available, *_cgroup_headroom()]))


def available_bytes() -> int:
    """What this process can still take: free memory, or less under `ulimit`."""
    used, spare = psutil.Process().memory_info(), [free_bytes()]
    for kind, taken in (
        (resource.RLIMIT_AS, used.vms),
        (resource.RLIMIT_DATA, getattr(used, "data", used.rss)),
    ):
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            spare.append(limit - taken)
    return max(0, min(spare))


def _cgroup_headroom() -> Iterator[int]:
    """For each limited group above this process, what its limit leaves after all its members."""
    for line in _text(MEMBERSHIP).splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        limit_file, usage_file, prefix = CGROUP_FILES[1 if controllers else 2]
        group = Path(name.lstrip("/"))
        for level in (group, *group.parents):
            folder = CGROUPS / controllers / level
            if (limit := _text(folder / limit_file)).isdigit():
                held = int(_text(folder / usage_file) or 0) - _file_cache(folder, prefix)
                yield int(limit) - max(held, 0)


def _file_cache(group: Path, prefix: str) -> int:
    """Cached files count as held, but the system drops them as soon as room is needed."""
    statistics = dict(line.split() for line in _text(group / "memory.stat").splitlines())
    return sum(int(statistics.get(prefix + name, 0)) for name in ("active_file", "inactive_file"))


def _text(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""
