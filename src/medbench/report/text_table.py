"""A table of text, and its Markdown and LaTeX forms."""

import re
from dataclasses import dataclass, field

from medbench.report.text import plain

LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "−": "$-$",
    "–": "--",
    "∞": r"$\infty$",
    "·": r"$\cdot$",
    "×": r"$\times$",
    "µ": r"$\mu$",
    "Θ": r"$\Theta$",
    "Ω": r"$\Omega$",
    "²": r"$^2$",
    "³": r"$^3$",
    "÷": r"$\div$",
    "†": r"$\dagger$",
}


@dataclass
class TextTable:
    name: str
    title: str
    columns: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        kept = [j for j in range(len(self.columns)) if any(row[j] for row in self.rows)]
        self.columns = [plain(self.columns[j]) for j in kept]
        self.rows = [[plain(row[j]) for j in kept] for row in self.rows]
        self.title, self.notes = plain(self.title), list(map(plain, self.notes))

    def markdown(self) -> str:
        def escaped(text: str) -> str:
            text = re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", text.strip())
            # At the start of a paragraph these would begin a heading, a rule or a list.
            return re.sub(r"^(\d+(?=[.)] )|(?=[#+=-]))", r"\1\\", text)

        header, *rows = (
            f"| {' | '.join(map(escaped, row))} |" for row in [self.columns, *self.rows]
        )
        body = "\n".join([header, "|---" * len(self.columns) + "|", *rows])
        return "\n\n".join([f"**{escaped(self.title)}**", body, *map(escaped, self.notes)]) + "\n"

    def latex(self) -> str:
        def escaped(text: str) -> str:
            return text.translate(str.maketrans(LATEX))

        header, *rows = (
            " & ".join(map(escaped, row)) + r" \\" for row in [self.columns, *self.rows]
        )
        lines = [r"\begin{table}", r"\centering", rf"\caption{{{escaped(self.title)}}}"]
        lines += [rf"\begin{{tabular}}{{{'l' * len(self.columns)}}}", r"\hline", header, r"\hline"]
        lines += [*rows, r"\hline", r"\end{tabular}"]
        lines += [rf"\par {escaped(note)}" for note in self.notes]
        return "\n".join([*lines, r"\end{table}", ""])
