"""Read a command that is written on one line."""

import os
import re
import shlex

QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.""", re.DOTALL)
SHELL_SYNTAX = re.compile(r"[|&;<>()`$*?\n]|^\s*\w+=|(^|\s)~")
SEPARATORS = ("|", "|&", "||", "&", "&&", ";", "(", "{")  # a program follows each
ABSOLUTE_PATH = re.compile(r"""(?<![\w.:/~$}-])/[^\s'"|&;<>(),]+""")


def needs_shell(line: str) -> bool:
    return bool(SHELL_SYNTAX.search(QUOTED.sub("", line)))


def words_of(line: str) -> list[str]:
    """A shell's operators are words of their own."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        return list(lexer)
    except ValueError as error:
        raise ValueError(f"cannot read the command: {str(error).lower()}") from None


def programs_in(words: list[str]) -> list[str]:
    """The first word of each simple command, after any settings of the environment."""
    programs, is_due = [], True
    for word in words:
        if word in SEPARATORS:
            is_due = True
        elif is_due and not re.match(r"\w+=", word):
            programs.append(word)
            is_due = False
    return programs


def without_local_folders(line: str) -> str:
    """Each path in a folder of this machine is cut to its last part. A /pattern/ is no path."""
    paths = ABSOLUTE_PATH.findall(line)
    for quoted in QUOTED.findall(line):  # a quoted path may hold spaces
        if quoted[1:].startswith("/"):
            paths.append(quoted[1:-1])
    for path in sorted(paths, key=len, reverse=True):
        folder, name = os.path.split(path)
        if name and folder not in ("/", "/dev") and os.path.isdir(folder):  # noqa: PTH112 (never raises)
            line = line.replace(path, name)
    return line.strip()
