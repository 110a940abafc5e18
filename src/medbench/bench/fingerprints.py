"""Find and fingerprint the code that is measured, without running any of it."""

import ast
import hashlib
import shutil
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata, util
from pathlib import Path

from medbench.bench.study.contender import Contender

SCRIPTS = (".py", ".r", ".m", ".jl", ".jar", ".java", ".sh", ".js", ".pl", ".rb")


def own_fingerprint() -> str:
    return _digest(sorted(Path(__file__).parents[1].rglob("*.py")))


def fingerprint(entrant: Contender) -> str:
    if entrant.is_builtin:
        return ""
    return _digest([*local_files(entrant), *_installed_files(entrant)], entrant.pickled or b"")


def program_fingerprint(entrant: Contender) -> str:
    """Of a command's installed program. It is not shipped, so a cluster's copy may differ."""
    program = shutil.which(_arguments(entrant)[0])
    return _digest([Path(program)]) if program else ""


def local_files(entrant: Contender) -> list[Path]:
    """The user's own files: those named in the study, and the modules beside them that they use."""
    home, module = entrant.home, entrant.location[0]
    program, *arguments = _arguments(entrant)
    # Any other argument may be a file that the command writes.
    scripts = [each for each in arguments if each.lower().endswith(SCRIPTS)]
    named = [*entrant.files, *scripts, *([] if Path(program).is_absolute() else [program])]
    found = [home / name for name in named if (home / name).is_file()]
    folder = (home / module).parent if module.endswith(".py") else home
    waiting = _modules(folder, Path(module).stem if module.endswith(".py") else module)
    waiting += [home / module] if module.endswith(".py") and (home / module).is_file() else []
    while waiting:
        if (path := waiting.pop()) not in found:
            found.append(path)
            waiting += [each for name in _imports(path) for each in _modules(folder, name)]
    return sorted(set(found))


def library_versions(entrant: Contender) -> dict[str, str]:
    """The installed distributions that the contender imports."""
    module = entrant.location[0]
    if not module:
        return {}
    sources = [path for path in local_files(entrant) if path.suffix == ".py"]
    if module.startswith("medbench."):
        sources += Path(__file__).parents[2].glob(f"{module.replace('.', '/')}.py")
    names = [module, *(name for path in sources for name in _imports(path))]
    owners = {each for name in names for each in _distributions().get(name.partition(".")[0], [])}
    return {owner: metadata.version(owner) for owner in sorted(owners)}


_distributions = cache(metadata.packages_distributions)


def _arguments(entrant: Contender) -> list[str]:
    return entrant.target if isinstance(entrant.target, list) else [""]


def _modules(folder: Path, name: str) -> list[Path]:
    if not (top := name.partition(".")[0]).isidentifier():
        return []
    return [*folder.glob(f"{top}.py"), *folder.glob(f"{top}.*so"), *_package(folder / top)]


def _package(folder: Path) -> list[Path]:
    return sorted([*folder.rglob("*.py"), *folder.rglob("*.so")])


def _imports(path: Path) -> list[str]:
    try:
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
    except (SyntaxError, ValueError):
        return []  # loading it will say what is wrong
    plain = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return plain + [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]


def _installed_files(entrant: Contender) -> list[Path]:
    module = entrant.location[0]
    top = module.partition(".")[0]
    if module.endswith(".py") or not top.isidentifier() or _modules(entrant.home, top):
        return []
    if top == "medbench" or top in sys.stdlib_module_names or not (spec := util.find_spec(top)):
        return []
    folders = spec.submodule_search_locations or []
    files = [path for folder in folders for path in _package(Path(folder))]
    return files or [Path(spec.origin)] if spec.origin else files


def _digest(paths: Iterable[Path], more: bytes = b"") -> str:
    digests = sorted(hashlib.sha256(path.read_bytes()).digest() for path in paths)
    return hashlib.sha256(b"".join(digests) + more).hexdigest()[:16]
