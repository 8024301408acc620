"""Read boards from files as people have them, and write verdicts to files.

`source` turns a FILE argument into text, `detect` picks a reader from how that text starts, the
reader (`lines`, `grids`, `table` or `jobs`) finds the boards, and `packing` puts them in blocks.
"""

from collections.abc import Iterator

from sudokuq.errors import MalformedJob
from sudokuq.formats.block import Block
from sudokuq.formats.detect import find_boards
from sudokuq.formats.jobs import read_json
from sudokuq.formats.options import FORMATS, ReadOptions
from sudokuq.formats.packing import pack
from sudokuq.formats.source import open_text

__all__ = ["FORMATS", "Block", "ReadOptions", "read_blocks", "read_json"]


def read_blocks(source: str, options: ReadOptions, block_size: int = 5000) -> Iterator[Block]:
    """Read a path, `-` for standard input, or a board itself.

    A fault of the whole file raises MalformedJob, after the boards that came before it.
    """
    with open_text(source, options) as text:
        empty = True
        for block in pack(find_boards(text, options), block_size):
            empty = False
            yield block
        if empty:
            raise MalformedJob("no board found; if there is one, name its form with --format")
