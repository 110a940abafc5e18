"""How a study names the user's code. Reading that imports none of it."""

import sys
import sysconfig
from typing import Any, ClassVar, Self

from pydantic import Field, JsonValue, model_validator

from medbench.bench.study.base import Content, Located
from medbench.bench.study.command_line import programs_in, without_local_folders, words_of
from medbench.files import PACKAGE, without_paths
lazy from medbench.bench.study.pickling import pickled  # seldom needed

STANDARD_LIBRARY = sysconfig.get_path("stdlib")
OUR_FILES = f"{PACKAGE}/"


class Code(Located):
    """Python code, by its name or as an object."""

    target: str | list[str] = Field(min_length=1)
    pickled: bytes | None = Field(default=None, exclude=True)  # a target given as an object
    files: list[str] = []  # what else it reads, so that edits are seen and Dask ships a copy
    fingerprint: str = Field(default="", exclude=True)  # as it was when the run began

    @property
    def location(self) -> tuple[str, str]:
        """The Python file or module, and the name within it, where the target has them."""
        if self.pickled or not isinstance(self.target, str):
            return "", ""
        module, _, name = self.target.rpartition(":" if ":" in self.target else ".")
        return module, name

    @property
    def command_words(self) -> list[str]:
        """The program and its arguments, if it is a command."""
        return []

    @property
    def programs(self) -> list[str]:
        """Those that a command names. A line for the shell may have several."""
        if isinstance(self.target, list):
            return self.command_words[:1]
        return programs_in(self.command_words)

    def stored(self) -> Content:
        """Without this machine's folders."""
        return without_paths(self.model_dump(mode="json", exclude_none=True))


class Contender(Code):
    """What is measured. A study writes `function = "mine.py:mine"` for a kind and its target."""

    kinds: ClassVar[tuple[str, ...]] = ("command", "function")

    kind: str
    options: dict[str, JsonValue] = {}
    install: str | None = None  # with this, a missing package or program skips its trials

    @model_validator(mode="before")
    @classmethod
    def _from_its_kinds_key(cls, table: Any) -> Any:
        if not isinstance(table, dict) or "kind" in table:
            return table
        given = [kind for kind in cls.kinds if table.get(kind) is not None]
        if len(given) != 1:
            raise ValueError(f"give one of {', '.join(cls.kinds)}")
        rest = {key: table[key] for key in table if key not in cls.kinds}
        return rest | {"kind": given[0]} | target_fields(table[given[0]])

    @model_validator(mode="after")
    def _is_of_a_known_kind(self) -> Self:
        if self.kind not in self.kinds:
            raise ValueError(f"give one of {', '.join(self.kinds)}")
        if self.is_command and not self.command_words:
            raise ValueError("the command is empty")
        return self

    @property
    def is_builtin(self) -> bool:
        return self.kind == "builtin"

    @property
    def is_command(self) -> bool:
        return self.kind == "command"

    @property
    def location(self) -> tuple[str, str]:
        return ("", "") if self.is_builtin or self.is_command else super().location

    @property
    def command_words(self) -> list[str]:
        if not self.is_command:
            return []
        return self.target if isinstance(self.target, list) else words_of(self.target)

    def stored(self) -> Content:
        if self.is_command and isinstance(self.target, str):
            return super().stored() | {"target": command_name(self.target)}
        return super().stored()


def is_code(target: object) -> bool:
    return callable(target) or hasattr(target, "fit")


def name_of(target: object) -> str:
    target = getattr(target, "func", target)  # a partial
    return getattr(target, "__name__", type(target).__name__).strip("<>")


def command_name(command: str | list[str]) -> str:
    """A command on one line, without this machine's folders."""
    if isinstance(command, str):
        return without_local_folders(command)
    return " ".join(without_paths([*map(str, command)]))


def target_fields(target: object) -> Content:
    """The fields of a `Code` for a target that is a name or an object."""
    if is_code(target):
        return {"target": name_of(target), "pickled": _pickled(target)}
    return {"target": target}


def is_users_file(file: str) -> bool:
    """Whether a module's file is Python of the user's own, and not an installed library's."""
    is_installed = "/site-packages/" in file or file.startswith((STANDARD_LIBRARY, OUR_FILES))
    return file.endswith(".py") and not is_installed


def _pickled(target: object) -> bytes:
    module = getattr(getattr(target, "func", target), "__module__", None) or ""
    is_theirs = is_users_file(getattr(sys.modules.get(module), "__file__", None) or "")
    try:
        return pickled(target, by_value=module if is_theirs else None)
    except Exception as error:  # pickling runs the user's own methods
        raise ValueError(f"{name_of(target)} cannot be sent to a worker: {error}") from None
