"""How a study describes a contender. Reading one imports none of its code."""

import sys
import sysconfig
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from pydantic import Field, JsonValue, model_validator

from medbench.clustering.algorithms.catalogue import ALGORITHMS
from medbench.clustering.datasets.spec import Located

KINDS = sorted(
    path.stem for path in Path(__file__).parents[2].glob("clustering/contenders/[b-f]*.py")
)


class Contender(Located):
    """A study writes `function = "mine.py:mine"` for a kind and its target."""

    kind: str
    target: str | list[str] = Field(min_length=1)
    pickled: bytes | None = Field(default=None, exclude=True)  # a target given as an object
    options: dict[str, JsonValue] = {}
    k_parameter: str = "n_clusters"
    needs_matrix: bool = False
    files: list[str] = []  # what else it reads, so that edits are seen and clusters get a copy
    install: str | None = None  # with this, a missing package or program skips its trials

    @model_validator(mode="before")
    @classmethod
    def _from_its_kinds_key(cls, table: Any) -> Any:
        if not isinstance(table, dict) or "kind" in table:
            return table
        if len(kinds := [kind for kind in KINDS if table.get(kind) is not None]) != 1:
            raise ValueError(f"give one of {', '.join(KINDS)}")
        target = table[kinds[0]]
        rest = {key: table[key] for key in table if key not in KINDS} | {"kind": kinds[0]}
        if is_code(target):
            return rest | {"target": name_of(target), "pickled": _pickled(target)}
        return rest | {"target": target}

    @model_validator(mode="after")
    def _kind_is_known(self) -> Self:
        if self.kind not in KINDS:
            raise ValueError(f"give one of {', '.join(KINDS)}")
        return self

    @property
    def is_builtin(self) -> bool:
        return self.kind == "builtin"

    @property
    def location(self) -> tuple[str, str]:
        """The Python file or module, and the name within it, where the target has them."""
        if self.is_builtin or self.pickled or not isinstance(self.target, str):
            return "", ""
        module, _, name = self.target.rpartition(":" if ":" in self.target else ".")
        return module, name


BUILT_IN = {name: Contender(kind="builtin", target=name) for name in ALGORITHMS} | {
    f"{name}-matrix-free": Contender(kind="builtin", target=name, options={"matrix": False})
    for name, method in ALGORITHMS.items()
    if "matrix" in method.options
}


def is_code(target: object) -> bool:
    return callable(target) or hasattr(target, "fit")


def name_of(target: object) -> str:
    target = getattr(target, "func", target)  # a partial
    return getattr(target, "__name__", type(target).__name__).strip("<>")


def _pickled(target: object) -> bytes:
    """The user's own module goes by value: a worker may be unable to import it, as under pytest."""
    import cloudpickle

    module = sys.modules.get(getattr(getattr(target, "func", target), "__module__", None) or "")
    file = getattr(module, "__file__", None) or ""
    homes = sysconfig.get_path("stdlib"), str(Path(__file__).parents[2])
    installed = "site-packages" in file or file.startswith(homes)
    is_theirs = module and file.endswith(".py") and not installed
    with ExitStack() as stack:
        name = getattr(module, "__name__", "")
        if is_theirs and name not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return cloudpickle.dumps(target)
        except Exception as error:  # pickling runs the user's own methods
            raise ValueError(f"{name_of(target)} cannot be sent to a worker: {error}") from None
