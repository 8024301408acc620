"""Lines with a link to a puzzle, and perhaps a player's board beside it."""

from collections.abc import Sequence

from sudokuq.errors import MalformedJob
from sudokuq.formats.findings import Damaged, FoundBoard, damaged
from sudokuq.formats.fpuzzles import LINK, PACKED_LINK, job_fields
from sudokuq.formats.marks import Marks
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.readers.line_parts import find_board
from sudokuq.formats.readers.line_tails import Tails
from sudokuq.formats.readers.sizes import are_single_cells, grid_size
from sudokuq.formats.remarks import is_remark


def are_puzzles(lines: Sequence[str], options: ReadOptions) -> bool:
    """Above a grid a link is its title, and among boards a short one says where they are from."""
    others = [line for line in lines if not LINK.search(line)]
    if len(others) == len(lines):
        return False
    marks, is_credit = Marks(options), not any(map(PACKED_LINK.search, lines))
    if is_credit and any(_boards(line, marks) for line in lines):
        return False
    return not grid_size(others, options) and not are_single_cells(others, marks)


def read_line(number: int, line: str, tails: Tails, short_too: bool) -> list[FoundBoard | Damaged]:
    packed = PACKED_LINK.findall(line) if "N4Ig" in line or short_too else []
    short = LINK.search(line) if short_too else None
    if not (packed or short) or is_remark(line):
        return []
    boards = _boards(line, tails.marks)
    if packed and boards and len(packed + boards) > 2:
        return [damaged(number, "a line takes one link and one board")]
    if short and not packed and not boards:
        packed = [short[0]]
    rest = LINK.sub(" ", line).replace("".join(boards), "")
    return [_read_link(number, link, boards, rest, tails) for link in packed]


def _read_link(
    line: int, link: str, boards: list[str], rest: str, tails: Tails
) -> FoundBoard | Damaged:
    """A board beside the link is a player's, in place of the one that the link has."""
    try:
        tails.check_labels(rest)
        return FoundBoard(
            line, job_fields(link, tails.parts) | ({"board": boards[0]} if boards else {})
        )
    except MalformedJob as error:
        return Damaged(line, error)


def _boards(line: str, marks: Marks) -> list[str]:
    words = filter(marks.resembles_board, marks.words(LINK.sub(" ", line)))
    return [parts.board for word in words if (parts := find_board(word, marks))]
