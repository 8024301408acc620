"""Read grids that are drawn with lines, in ASCII or in Unicode's box-drawing characters.

+-----+-----+
| 1 . | . 4 |
"""

import re

from sudokuq.core.board import MIN_SIZE

BARS = "|¦│┃║╎╏┆┇┊┋"

_BAR = re.compile(f"[{BARS}]")
# A line made only of drawing characters, with at least one horizontal stroke: `-`, `=`, `**`, `__`
# or a box-drawing character (U+2500 to U+257F).
_BOX_LINE = re.compile(r"(?=[-=+*_.:'|!~\s\u2500-\u257f]++$).*([-=\u2500-\u257f]|\*\*|__).*")


def is_box_line(line: str) -> bool:
    """Whether a line is a horizontal line of a drawn grid, such as `+----+----+`.

    In a file that uses dashes as blanks, a row with no givens passes this test too. A line with two
    dots in a row does not, because those are blanks.
    """
    return _BOX_LINE.fullmatch(line) is not None and not re.search(r"\.\s*\.", with_blanks(line))


def with_blanks(line: str) -> str:
    """Put a dot in each empty cell of a row that is drawn with bars and leaves blanks as spaces.

    The bars may be around each cell, as in `|5| |3| |`, or around each box, as in `| 5   3 |   7
    |   1 2 |`. Any other line is only stripped.
    """
    if not _BAR.match(line := line.strip()) or line[-1] not in BARS:
        return line
    segments = [segment for segment in _BAR.split(line) if segment]
    if len(segments) >= MIN_SIZE and all(len(segment.strip()) <= 2 for segment in segments):
        return " ".join(segment.strip() or "." for segment in segments)
    widths = set(map(len, segments))
    # A box of 2 or 3 cells is 5 or 7 wide, with a space at every even position.
    if (
        len(segments) < MIN_SIZE
        and widths in ({5}, {7})
        and not any(segment[::2].strip() for segment in segments)
    ):
        return "".join(segment[1::2] for segment in segments).replace(" ", ".")
    return line
