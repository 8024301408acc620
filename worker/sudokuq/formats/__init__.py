"""Read boards from files in the formats that people use, and write verdicts to files.

Reading has four steps. `opening.py` opens a FILE argument, `detection.py` picks one of the
`readers/` from the start of the file, that reader finds the boards, and `packing.py` groups them
into sections.

The command and the gateway both start at `input_file.py`, which applies the flags of `flags.py` and
makes a batch of each section. `reports/` writes the verdicts.
"""

from collections.abc import Callable, Iterator
from os import PathLike, fspath

from sudokuq.errors import MalformedJob
from sudokuq.formats.detection import detect_format
from sudokuq.formats.findings import Reading
from sudokuq.formats.opening import open_source
from sudokuq.formats.options import FORMATS, ReadOptions
from sudokuq.formats.packing import pack
from sudokuq.formats.readers.json_nodes import read_document
from sudokuq.formats.section import Section

__all__ = [
    "DEFAULT_SECTION_BOARDS",
    "FORMATS",
    "ReadOptions",
    "Reading",
    "Section",
    "read_json",
    "read_sections",
]

DEFAULT_SECTION_BOARDS = 5_000
MAX_SMALL_JSON_BYTES = 2**20


def read_sections(
    source: str,
    options: ReadOptions,
    max_boards: int = DEFAULT_SECTION_BOARDS,
    explain: Callable[[Reading], None] = lambda _: None,
) -> Iterator[Section]:
    """Yield the boards of a file in sections of up to `max_boards`. A JSON batch is never split.

    `source` is a path, `-` for standard input, or a board itself. `explain` is called with the
    decisions on how the file, or each sheet of it, is read, before its boards are yielded.

    An error about the whole file raises MalformedJob, after the boards that came before it.
    """
    with open_source(source, options) as file:
        is_empty = True
        for reading in detect_format(file, options):
            explain(reading)
            for section in pack(reading.boards, max_boards):
                section.sheet, is_empty = reading.sheet, False
                yield section
        if is_empty:
            raise MalformedJob("no board found; if there is one, name its form with --format")


def read_json(path: str | PathLike[str]) -> object:
    """Read a small JSON document, such as a file of rules. Raises MalformedJob."""
    with open_source(fspath(path), ReadOptions()) as file:
        return read_document(file, MAX_SMALL_JSON_BYTES).value
