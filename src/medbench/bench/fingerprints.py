"""Find and fingerprint the code that is measured, without running any of it."""

import ast
import hashlib
import os
import shutil
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata, util
from pathlib import Path

from medbench.bench.study.contender import Code
from medbench.files import PACKAGE

SCRIPTS = (".py", ".r", ".m", ".jl", ".jar", ".java", ".sh", ".js", ".pl", ".rb")


def own_fingerprint() -> str:
    return _digest(sorted(PACKAGE.rglob("*.py")))


def fingerprint(code: Code) -> str:
    return _digest([*local_files(code), *_installed_files(code)], code.pickled or b"")


def command_fingerprint(code: Code) -> str:
    """Of a command's words and its installed programs, which may differ on a Dask worker."""
    if not (words := code.command_words):
        return ""
    found = [shutil.which(code.home / name if "/" in name else name) for name in code.programs]
    return _digest(map(Path, filter(None, found)), repr(words).encode())


def local_files(code: Code) -> list[Path]:
    """The user's own files: those named in the study, and the modules beside them that they use."""
    home, module = code.home, code.location[0]
    # Any other argument of a command may be a file that it writes.
    named = [*code.files, *(word for word in code.command_words if word.lower().endswith(SCRIPTS))]
    named += [program for program in code.programs if not Path(program).is_absolute()]
    found = [home / name for name in named if os.path.isfile(home / name)]  # noqa: PTH113 (never raises)
    if module.endswith(".py"):
        folder = (home / module).parent
        waiting = _modules(folder, Path(module).stem)
        if (home / module).is_file():
            waiting.append(home / module)
    else:
        folder, waiting = home, _modules(home, module)
    while waiting:
        if (path := waiting.pop()) not in found:
            found.append(path)
            waiting += [each for name in _imports(path) for each in _modules(folder, name)]
    return sorted(set(found))


def library_versions(code: Code) -> dict[str, str]:
    """The installed distributions that the code imports."""
    module = code.location[0]
    if not module:
        return {}
    sources = [path for path in local_files(code) if path.suffix == ".py"]
    if module.startswith("medbench."):
        sources += PACKAGE.parent.glob(f"{module.replace('.', '/')}.py")
    names = [module, *(name for path in sources for name in _imports(path))]
    owners = {each for name in names for each in _distributions().get(name.partition(".")[0], [])}
    return {owner: metadata.version(owner) for owner in sorted(owners)}


_distributions = cache(metadata.packages_distributions)


def _modules(folder: Path, name: str) -> list[Path]:
    if not (top := name.partition(".")[0]).isidentifier():
        return []
    return [*folder.glob(f"{top}.py"), *folder.glob(f"{top}.*so"), *_package(folder / top)]


def _package(folder: Path) -> list[Path]:
    return sorted([*folder.rglob("*.py"), *folder.rglob("*.so")])


def _imports(path: Path) -> list[str]:
    try:
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
    except SyntaxError, ValueError:
        return []  # loading it will say what is wrong
    plain = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return plain + [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]


def _installed_files(code: Code) -> list[Path]:
    module = code.location[0]
    top = module.partition(".")[0]
    if module.endswith(".py") or not top.isidentifier() or _modules(code.home, top):
        return []
    if top == "medbench" or top in sys.stdlib_module_names or not (spec := util.find_spec(top)):
        return []
    folders = spec.submodule_search_locations or []
    files = [path for folder in folders for path in _package(Path(folder))]
    if files or not (spec.origin and spec.has_location):
        return files
    return [Path(spec.origin)]


def _digest(paths: Iterable[Path], more: bytes = b"") -> str:
    digests = sorted(hashlib.sha256(path.read_bytes()).digest() for path in paths)
    return hashlib.sha256(b"".join(digests) + more).hexdigest()[:16]
