"""The processes that a worker starts."""

import ctypes
import multiprocessing
import sys

import psutil

PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Become the parent of any descendant whose own parent ends. Only Linux can."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def fork_without_a_server() -> None:
    """For counting. A pool's processes otherwise come from a server, which outlives the call."""
    if multiprocessing.get_start_method() == "forkserver":
        multiprocessing.set_start_method("fork", force=True)


def is_resource_tracker(process: psutil.Process) -> bool:
    """Python's or joblib's. It does no work, and tidies up when the others have ended."""
    try:
        return any("resource_tracker import main" in word for word in process.cmdline())
    except psutil.Error:
        return False


def working_children() -> list[psutil.Process]:
    return [child for child in psutil.Process().children() if not is_resource_tracker(child)]
