"""Read lines that hold an f-puzzles link, perhaps with a player's board beside it.

A "packed" link contains its puzzle. A short link only points to one on a web site, which sudokuq
does not fetch, so it gets an error if it stands for a puzzle.
"""

from collections.abc import Sequence

from sudokuq.errors import MalformedJob
from sudokuq.formats.boilerplate import is_boilerplate
from sudokuq.formats.cell_syntax import CellSyntax
from sudokuq.formats.findings import Damaged, FoundBoard, damaged
from sudokuq.formats.fpuzzles import LINK, PACKED_LINK, job_fields
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.readers.line_parts import find_board
from sudokuq.formats.readers.line_tails import TailReader
from sudokuq.formats.readers.sizes import are_single_cells, grid_size


def are_puzzles(lines: Sequence[str], options: ReadOptions) -> bool:
    """Whether the links in a file's first lines stand for puzzles.

    They do not if they are the titles of grids, or short links that credit the source of boards.
    """
    others = [line for line in lines if not LINK.search(line)]
    if len(others) == len(lines):
        return False
    syntax, is_credit = CellSyntax(options), not any(map(PACKED_LINK.search, lines))
    if is_credit and any(_boards(line, syntax) for line in lines):
        return False
    return not grid_size(others, options) and not are_single_cells(others, syntax)


def read_line(
    number: int, line: str, tails: TailReader, include_short: bool
) -> list[FoundBoard | Damaged]:
    """Return a board or an error for each link on a line, or nothing if the line has no link.

    Short links count only if `include_short`.
    """
    # The compressed data starts with N4Ig, and looking for that is faster than the pattern.
    packed = PACKED_LINK.findall(line) if "N4Ig" in line or include_short else []
    short = LINK.search(line) if include_short else None
    if not (packed or short) or is_boilerplate(line):
        return []
    boards = _boards(line, tails.syntax)
    if packed and boards and len(packed + boards) > 2:
        return [damaged(number, "a line takes one link and one board")]
    if short and not packed and not boards:
        packed = [short[0]]
    rest = LINK.sub(" ", line).replace("".join(boards), "")
    return [_read_link(number, link, boards, rest, tails) for link in packed]


def _read_link(
    line: int, link: str, boards: list[str], rest: str, tails: TailReader
) -> FoundBoard | Damaged:
    """Import one link. A board beside it is a player's, and replaces the board in the link.

    `rest` is the line's other text, which must not state a rule.
    """
    try:
        tails.check_labels(rest)
        return FoundBoard(
            line, job_fields(link, tails.classifier) | ({"board": boards[0]} if boards else {})
        )
    except MalformedJob as error:
        return Damaged(line, error)


def _boards(line: str, syntax: CellSyntax) -> list[str]:
    """Return the boards on a line, outside its links."""
    words = filter(syntax.resembles_board, syntax.words(LINK.sub(" ", line)))
    return [found.board for word in words if (found := find_board(word, syntax))]
