"""Become the parent of any descendant whose own parent ends."""

import ctypes
import sys

PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Only Linux can."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
