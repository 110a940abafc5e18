"""Compile kernels, with a disk cache that cannot go stale."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs


def _cache_folder() -> str | None:
    """Numba misses edits to helpers in other files, so all the sources name the folder."""
    package = Path(__file__).parents[1]
    files = sorted([*package.glob("kernels/*.py"), *package.glob("algorithms/*.py")])
    sources = b"".join(path.read_bytes() for path in files)
    home = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("medbench")
    folder = Path(home, hashlib.sha256(sources).hexdigest()[:16])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return str(folder)


_CACHE = _cache_folder()
_KERNELS: list[Any] = []


def compiled() -> int:
    """How many kernels are loaded. If a call raises this, its time includes compiling."""
    return sum(len(each.overloads) for each in _KERNELS)


def _compile[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    # Numba reads the setting as it decorates; other code in the process keeps its own.
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CACHE  # type: ignore[attr-defined]
    try:
        options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
        _KERNELS.append(numba.njit(cache=bool(_CACHE), **options)(function))
        return _KERNELS[-1]
    finally:
        numba.config.CACHE_DIR = theirs  # type: ignore[attr-defined]


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile with strict floating point. Kernels release the GIL, so threads can share them."""
    return _compile(function, fastmath=False)


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that only kernels call, and that allocates nothing.

    It compiles sooner, and skips the reference counting that would outweigh a short row.
    """
    return _compile(function, fastmath=False, no_cpython_wrapper=True, _nrt=False)


def reduction[Function: Callable[..., Any]](function: Function) -> Function:
    """A helper whose sums may be reordered, which is what lets it vectorise."""
    return _compile(
        function, fastmath={"reassoc", "nsz", "contract"}, no_cpython_wrapper=True, _nrt=False
    )
