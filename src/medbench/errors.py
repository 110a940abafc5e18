"""Failures that are reported as one line, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something the user gave cannot be used; the message names the cause."""


class TooLarge(InputError):
    """The input is past a stated limit or the machine's memory. A sweep skips the trial."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a mistyped name, with the likeliest correction."""
    choices = list(choices)
    close = get_close_matches(str(name).lower(), choices, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices) or 'none'}"
    return InputError(f"unknown {kind} {name!r}; {hint}")


class MachineFault(InputError):
    """The machine failed, not the contender. A sweep stops, leaves no row and can be resumed."""
