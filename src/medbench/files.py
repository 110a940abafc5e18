"""Reading and writing whole files, and keeping the machine's paths out of what is stored."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy from bs4 import UnicodeDammit
lazy from fsspec.implementations.local import LocalFileSystem

from medbench.errors import InputError

PACKAGE = Path(__file__).parent  # medbench's own source
_FOLDERS = re.compile(r"""(?<![\w.:/~-])/(?:[^\s/'"]+/)+""")


def read_text(path: Path) -> str:
    """It may be compressed, and in UTF-8, UTF-16 or Windows-1252."""
    with reading(path), LocalFileSystem().open(path, compression="infer") as file:
        text = UnicodeDammit(file.read(), user_encodings=["utf-8", "windows-1252"]).unicode_markup
    return (text or "").replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Each library has its own errors for a damaged file. The user needs only the cause."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error) or "it is damaged"
        raise InputError(f"cannot read {path}: {cause}") from None


def encodable(text: str) -> str:
    """A lone surrogate, as from a mangled file name, is spelt out."""
    return text.encode(errors="backslashreplace").decode()


def write(path: Path, content: str | bytes | memoryview) -> None:
    """Replace the file whole or not at all, and never write through a link."""
    part = path.with_name(f"{path.name}.part")
    part.unlink(missing_ok=True)
    try:
        part.write_bytes(encodable(content).encode() if isinstance(content, str) else content)
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)


def write_inside(path: Path, content: str | bytes) -> None:
    """A file in one of a run's own subfolders, which a stranger may have made a link."""
    if path.parent.is_symlink():
        raise InputError(f"{path.parent} is a link; remove it so that medbench can write there")
    path.parent.mkdir(exist_ok=True)
    write(path, content)


def without_paths(value: Any) -> Any:
    """A copy of JSON-like data with each absolute path cut down to its last part."""
    if isinstance(value, dict):
        return {key: without_paths(each) for key, each in value.items()}
    if isinstance(value, list):
        return [without_paths(each) for each in value]
    if not isinstance(value, str):
        return value
    if value.startswith("/"):  # a whole path, which may hold spaces
        return Path(value).name
    return without_folders(value)


def without_folders(text: str, *known: Path) -> str:
    """`known` folders are matched whole, since they may hold spaces."""
    for folder in (*known, Path.cwd(), Path.home()):
        if folder.name:
            text = re.sub(re.escape(str(folder)) + r"(?![\w.-])", "/folder", text)
    return _FOLDERS.sub("", text)
