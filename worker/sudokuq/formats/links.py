"""A file with a link to a puzzle a line, perhaps among boards, or with a player's board each."""

from collections.abc import Iterator, Sequence

from sudokuq.errors import MalformedJob
from sudokuq.formats.fpuzzles import LINK, PACKED_LINK
from sudokuq.formats.jobs import read_fpuzzles
from sudokuq.formats.lines import LineReader, find_board
from sudokuq.formats.marks import Marks, is_remark
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.packing import Damaged, Found
from sudokuq.formats.source import Text


def has_links(lines: Sequence[str], marks: Marks) -> bool:
    """Among boards, a link that holds no puzzle only says where they are from."""
    if any(map(PACKED_LINK.search, lines)):
        return True
    return any(map(LINK.search, lines)) and not any(_boards(line, marks) for line in lines)


def read_links(text: Text, options: ReadOptions, head: Sequence[str]) -> Iterator[Found]:
    marks = Marks(options.symbols)
    others = LineReader(options, [line for line in head if not LINK.search(line)])
    for numbers, lines in text.pages():
        for number, line in zip(numbers, lines, strict=True):
            if is_remark(line):
                continue
            packed, boards = PACKED_LINK.findall(line), _boards(line, marks)
            if packed and boards and len(packed + boards) > 2:
                yield Damaged(number, MalformedJob("a line takes one link and one board", "/board"))
            elif packed:
                yield from (read_fpuzzles(number, link, *boards) for link in packed)
            elif not boards and (short := LINK.search(line)):
                yield read_fpuzzles(number, short[0])
            elif found := others.read_line(number, line):
                yield found


def _boards(line: str, marks: Marks) -> list[str]:
    words = filter(marks.resembles_board, marks.words(LINK.sub(" ", line)))
    return [board for word in words if (board := find_board(word, marks)[1])]
