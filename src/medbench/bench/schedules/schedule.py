"""What the two schedules have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

from medbench.bench.schema import Row

Clock = Callable[[], float]  # seconds, from any starting point


class Schedule(ABC):
    """It reads no clock but the one that it is handed."""

    @property
    @abstractmethod
    def description(self) -> str:
        """How much work it is, such as "120 trials"."""

    @abstractmethod
    def run(self) -> Iterator[Row]: ...

    @abstractmethod
    def progress(self) -> tuple[float, str]:
        """The share that is done, and that in words."""

    def endings(self) -> dict[str, list[str]]:
        """Once it has run: why the sizes of each of its experiments ended, where it chose them."""
        return {}
