"""A site is a place in the code, and what one call cost there. Growth is judged site by site."""

from typing import Literal, NamedTuple

from medbench.bench.schema import Cell, Direction

Witness = Literal[
    "loops",  # how often each loop of machine code ran, under Valgrind
    "calls",  # the instructions under each call that the user's own compiled code makes
    "lines",  # how often each line of Python ran
    "bytes",  # the most memory that each line of Python held
    "time",  # the seconds of each of the user's lines, which say only that it ran
    "located",  # what a `Search` found, under its label
]
NO_VALGRIND = "Valgrind is not installed"  # one cause in a row's `count_unknown`
NO_COUNT = "no count of instructions"  # opens the `reason` of a row if Valgrind failed
TIME, MEMORY = "time", "memory"  # the keys of a search for the line that takes the most of it


class Site(NamedTuple):
    value: float  # runs, instructions, bytes or seconds
    share: float  # of all that its witness saw in the call
    line: str = ""  # the user's innermost, such as "mine.py:14 in mismatches"
    callers: str = ""  # the user's lines that led to it, the nearest first
    under: str = ""  # the library's line or the native function, if the work is done there

    @property
    def place(self) -> str:
        """Such as "mine.py:14 in mine (memcpy in libc.so.6)"."""
        details = "; ".join(
            filter(None, [self.under, self.callers and f"called from {self.callers}"])
        )
        return f"{self.line} ({details})" if self.line and details else self.line or self.under


Sites = dict[Witness, dict[str, Site]]  # of one trial. A site has the same key in every trial.


class Search(NamedTuple):
    """A request for the line of Python behind a cost that outgrows a claim."""

    key: str  # of a loop, or TIME or MEMORY
    label: str  # under which its result is stored
    smaller: Cell  # with which the trial's own cell is compared
    allowed: float  # the factor by which the claim lets a cost grow from that cell to the trial's


class CapSearch(NamedTuple):
    """A request for a variable at a culprit's line that stops growing beyond the sizes measured."""

    site: Site
    direction: Direction
    cells: list[Cell]  # each doubles the last


def direction_label(direction: Direction) -> str:
    """As it is stored in a row."""
    return " ".join(direction)


def search_label(key: str, direction: Direction, degree: float) -> str:
    """A line that outgrows one claim may keep to another."""
    return f"{key}, above the power {degree:g} of {direction_label(direction)}"
