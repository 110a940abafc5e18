"""Facts about the machine and the software. None names a user, a host or a path."""

import hashlib
import os
import platform
import re
import socket
from importlib import metadata
from pathlib import Path

import psutil
from pydantic import JsonValue

CORE = ("medbench", "numba", "numpy", "scipy", "scikit-learn")


def machine() -> dict[str, JsonValue]:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text() if cpuinfo.exists() else "")
    cpu = model[1] if model else platform.processor() or platform.machine()
    return {
        "id": hashlib.sha256(f"{socket.gethostname()} {cpu}".encode()).hexdigest()[:6],
        "cpu": cpu,
        "cores": psutil.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 1e9),
        "system": f"{platform.system()} {platform.machine()}",
    }


def versions() -> dict[str, str]:
    python = ".".join(platform.python_version_tuple()[:2])
    return {"python": python} | {name: metadata.version(name) for name in CORE}


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_delay(process: int | str = "thread-self") -> float:
    """Seconds so far in which it could have run but had no processor. Only Linux tells."""
    try:
        with open(f"/proc/{process}/schedstat", "rb", buffering=0) as file:  # noqa: PTH123 (it is hot)
            return int(file.read().split()[1]) / 1e9
    except OSError:
        return 0.0


def machine_delay() -> float:
    """At most the seconds so far in which processors had work waiting. Only Linux tells."""
    try:
        with open("/proc/pressure/cpu", "rb", buffering=0) as file:  # noqa: PTH123 (it is hot)
            mean = int(file.read().split()[4].removeprefix(b"total=")) / 1e6
    except OSError:
        return 0.0
    return mean * (os.cpu_count() or 1)
