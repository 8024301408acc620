"""Write grids as language models do."""

import json

from sudokuq.core.board import SYMBOLS
from sudokuq.core.rules import default_box

PROSE = [
    "Let me look at row 3 first, where the 5 can only go in column 7.",
    "That leaves 2, 4 and 9 for r1c3, r1c4 and r2c2, so 12 cells are done.",
    "Each of the 9 rows adds up to 45, and there are 81 cells in all.",
    "**Step 14:** box 6 lacks {1, 8}, which gives $r5c8 = 8$.",
    "Wait, I made a mistake in 2024-05-17's puzzle (number 1234).",
    "I hope this helps! It took 3.5 seconds.",
]


def _lines(rows, between):
    return [between.join(row) for row in rows]


def _labelled(label, between=" "):
    return lambda rows: "\n".join(
        label.format(n=number, letter=chr(64 + number)) + line
        for number, line in enumerate(_lines(rows, between), 1)
    )


def _markdown(rows, header=None):
    lines = [f"| {line} |" for line in _lines([header, *rows] if header else rows, " | ")]
    return "\n".join([lines[0], "|" + ":-:|" * len(rows[0]), *lines[1:]])


def _drawn(bar, stroke, cross):
    def draw(rows):
        height, width = default_box(len(rows[0]))
        rule = cross + cross.join([stroke * (2 * width + 1)] * height) + cross
        lines = []
        for number, row in enumerate(rows):
            boxes = [" ".join(row[start : start + width]) for start in range(0, len(row), width)]
            lines += [rule] * (number % height == 0) + [f"{bar} {f' {bar} '.join(boxes)} {bar}"]
        return "\n".join([*lines, rule])

    return draw


def _bands(rows):
    height, _ = default_box(len(rows[0]))
    lines = _lines(rows, " ")
    return "\n\n".join("\n".join(lines[n : n + height]) for n in range(0, len(lines), height))


def _latex(rows, between):
    body = between.join(_lines(rows, " & "))
    return rf"\begin{{array}}{{|{'c|' * len(rows[0])}}} \hline {body} \\ \hline \end{{array}}"


def _numbers(rows):
    return [[SYMBOLS.find(cell) + 1 for cell in row] for row in rows]


def _counting(rows):
    return [str(number + 1) for number in range(len(rows[0]))]


# Each takes a list of rows, which are lists of symbols. The last row may be short.
FORMS = {
    "one line": lambda rows: "".join(_lines(rows, "")),
    "one spaced line": lambda rows: " ".join(_lines(rows, " ")),
    "words": lambda rows: " ".join(_lines(rows, "")),
    "slashes": lambda rows: " / ".join(_lines(rows, "")),
    "compact": lambda rows: "\n".join(_lines(rows, "")),
    "spaced": lambda rows: "\n".join(_lines(rows, " ")),
    "numbers": lambda rows: "\n".join(" ".join(f"{n:2}" for n in row) for row in _numbers(rows)),
    "commas": lambda rows: "\n".join(_lines(rows, ", ")),
    "bands": _bands,
    "list": lambda rows: str(_numbers(rows)),
    "list of strings": str,
    "list with None": lambda rows: str([[n or None for n in row] for row in _numbers(rows)]),
    "list on lines": lambda rows: "[\n" + ",\n".join(f"  {row}" for row in _numbers(rows)) + "\n]",
    "indented JSON": lambda rows: json.dumps({"grid": _numbers(rows)}, indent=2),
    "JSON rows": lambda rows: json.dumps({f"row{n}": r for n, r in enumerate(_numbers(rows), 1)}),
    "row labels": _labelled("Row {n}: ", ", "),
    "bold labels": _labelled("- **Row {n}:** "),
    "short labels": _labelled("R{n} | "),
    "numbered list": _labelled("{n}. "),
    "numbered compact": _labelled("{n}) ", ""),
    "lettered": _labelled("{letter} | "),
    "bullets": _labelled("- "),
    "remarks": lambda rows: "\n".join(f"{line}  (all differ) ✓" for line in _lines(rows, " ")),
    "markdown": _markdown,
    "bold markdown": lambda rows: _markdown(
        [[f"**{cell}**" if cell < "4" else cell for cell in row] for row in rows]
    ),
    "markdown with gaps": lambda rows: _markdown([[c.strip(".") for c in row] for row in rows]),
    "markdown with names": lambda rows: _markdown(rows, [f"Col {n}" for n in _counting(rows)]),
    "markdown with numbers": lambda rows: _markdown(
        [[str(n), *row] for n, row in enumerate(rows, 1)], ["", *_counting(rows)]
    ),
    "ascii": _drawn("|", "-", "+"),
    "unicode": _drawn("│", "─", "┼"),
    "latex": lambda rows: _latex(rows, " \\\\\n\\hline\n"),
    "latex on a line": lambda rows: _latex(rows, r" \\ "),
    "bold latex": lambda rows: _latex(
        [[rf"\mathbf{{{c}}}" for c in row] for row in rows], "\\\\\n"
    ),
}
PLAIN_WRAPPERS = ["{}", "```\n{}\n```", "```text\n{}\n```", "$$\n{}\n$$", "Attempt 2:\n{}"]
MARKS = ["<answer>{}</answer>", "<ANSWER>\n{}\n</ANSWER>", "$$\\boxed{{\n{}\n}}$$"]


def rows_of(text, size):
    return [[*text[start : start + size]] for start in range(0, len(text), size)]


def prose(rng, sentences=2):
    return rng.choice([" ", "\n", "\n\n"]).join(rng.choices(PROSE, k=sentences))


def written(rng, text, size, wrappers=PLAIN_WRAPPERS):
    """A grid, which may be cut short, in a random form and wrapper."""
    return rng.choice(wrappers).format(rng.choice([*FORMS.values()])(rows_of(text, size)))
