"""Remove Markdown, LaTeX and remarks from a line, so that only its words and cells are left."""

import re

# Each pattern and its replacement, in order. A colon ends a run of rows, as prose does.
_LATEX = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\\\\(?:\[[\w.]{1,9}\])?|\\n(?![a-z])", "\n"),  # Also a line break escaped as in JSON.
        (r"\\(?:begin|end)\{\w{1,20}\*?\}(?:\{[|:clr ]{1,80}\})?", ":"),
        (r"\\(?:(?:text|cell)?color|cline|[hv]space|phantom)\{[^{}]{0,20}\}", ""),
        (r"\\(?:cdot|square)\b", "."),
        (r"\\[A-Za-z]{1,20} ?\{([^{}]{0,20})\}|\{(\w\w?)\}", r"\1\2"),  # As in \textbf{5}.
        (r"\\(?:[A-Za-z]++|[,;:! ]|(?=[\W_]))", " "),
    ]
]
_BOLD = re.compile(r"(?<![\w*])\*\*([^*]{1,700}+)\*\*(?![\w*])")
_MISSING = re.compile(r"\b(?:None|null)(?=[,\])])")
# A remark in parentheses, such as `(sum 45)`.
_REMARK = re.compile(r"\((?=[^()]{0,60}[a-z]{2})[^()]{0,80}+\)")
_BULLETS = " >*`|#-"  # What may come before the label at the start of a line.
# The place before a row's label, where a line has several rows.
_BEFORE_LABEL = re.compile(r"(?<![A-Za-z])(?=[Rr]ow[ _]?\d)")
# A list with each item on a line of its own, as `json.dumps` writes it with `indent`.
_INDENTED_LIST = re.compile(r"\[(?:[ \r]*+\n\s*+[^\s\[\],]{1,4}+,?+)++\s*+\]")


def with_lists_on_one_line(text: str) -> str:
    return _INDENTED_LIST.sub(lambda found: " ".join(found[0].split()), text)


def plain_lines(line: str) -> list[str]:
    """Return a line without its markup, as several if it has line breaks or labels inside it."""
    if "\\" in line:
        for pattern, replacement in _LATEX:
            if "\\" in line or "{" in line:
                line = pattern.sub(replacement, line)
    if "**" in line:
        line = _BOLD.sub(r"\1", line)
    if "None" in line or "null" in line:
        line = _MISSING.sub(".", line)
    if "(" in line:
        line = _REMARK.sub("", line)
    line = line.lstrip()
    start = len(line) - len(line.lstrip(_BULLETS)) + 2
    if line.find("ow", start) > 0:
        line = line[:start] + _BEFORE_LABEL.sub("\n", line[start:])
    return line.split("\n")
