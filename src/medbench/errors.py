"""Failures that are reported plainly, with none of medbench's own traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something the user gave cannot be used; the message names the cause."""


class TooLarge(InputError):
    """The input is past a stated limit or the machine's memory. A study skips the trial."""


class MachineFault(InputError):
    """The machine failed, not the contender. A study stops, leaves no row and can be resumed."""


class CodeError(InputError):
    """The code under test cannot be run. Below its first line, the message holds its traceback."""

    @classmethod
    def of(cls, cause: str, traceback: str | None, stderr: str | None) -> CodeError:
        return cls("\n".join([cause, *failure_lines(traceback, stderr)]))


def failure_lines(traceback: str | None, stderr: str | None) -> list[str]:
    """What a user needs in order to debug a call that failed."""
    lines = traceback.splitlines() if traceback else []
    if stderr:
        lines += ["Its stderr ended:", *stderr.splitlines()[-10:]]
    return lines


def unknown(kind: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a mistyped name, with the likeliest correction."""
    choices = list(choices)
    close = get_close_matches(str(name).lower(), choices, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices) or 'none'}"
    return InputError(f"unknown {kind} {name!r}; {hint}")
