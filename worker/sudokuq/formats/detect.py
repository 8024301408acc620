"""Choose a reader. The file's first lines vote, so a damaged one cannot mislead it."""

from collections import Counter
from collections.abc import Iterator
from statistics import mode

from sudokuq.core.board import MAX_SIZE, MIN_SIZE, SIZE_OF_LENGTH
from sudokuq.formats.columns import find_columns
from sudokuq.formats.fpuzzles import LINK
from sudokuq.formats.grids import GridReader, is_box_line
from sudokuq.formats.jobs import is_json, read_document, read_json_lines
from sudokuq.formats.lines import LineReader, find_board
from sudokuq.formats.links import has_links, read_links
from sudokuq.formats.marks import WIDEST_ROW, Marks, is_remark, starts_json
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.packing import Found
from sudokuq.formats.records import DELIMITERS, split_sheet_row
from sudokuq.formats.shapes import are_rows, sheet_size
from sudokuq.formats.source import Text
from sudokuq.formats.table import TableReader

_VOTERS = 200


def find_boards(text: Text, options: ReadOptions) -> Iterator[Found]:
    head = text.head_lines()
    places = [at for at, line in enumerate(head) if not is_remark(line)]
    head = head[: places[_VOTERS]] if len(places) > _VOTERS else head
    voters = [head[at] for at in places[:_VOTERS]]
    form = options.format or _json_form(voters, text.suffix)
    if form == "json":
        return read_document(text, options)
    if form == "jsonl":
        return read_json_lines(text, options)
    if form != "grid" and _are_links(voters, options):
        return read_links(text, options, voters)
    if form != "lines" and options.column is None and (sheet := _sheet(head, options)):
        return GridReader(options, voters, *sheet).read(text)
    if form in (None, "csv"):
        is_csv = form == "csv" or text.suffix in (".csv", ".tsv")
        if columns := find_columns(head, options, is_csv):
            return TableReader(options, columns).read(text)
    if form != "lines" and (size := _grid_size(voters, options)):
        return GridReader(options, voters, size).read(text)
    return LineReader(options, voters).read(text)


def _json_form(lines: list[str], suffix: str) -> str | None:
    whole = sum(starts_json(line) and is_json(line) for line in lines)
    if suffix in (".jsonl", ".ndjson") and lines[:1] not in (["["], ["{"]):
        return "jsonl"
    if len(lines) > 1 and 2 * whole >= len(lines):
        return "jsonl"
    return "json" if lines and starts_json(lines[0]) else None


def _are_links(lines: list[str], options: ReadOptions) -> bool:
    """Above a grid, a link is its title."""
    others = [line for line in lines if not LINK.search(line)]
    return has_links(lines, Marks(options.symbols)) and not _grid_size(others, options)


def _sheet(head: list[str], options: ReadOptions) -> tuple[int, str] | None:
    """The size and the delimiter, if most lines are records with a cell a cell."""
    marks = Marks(options.symbols)
    lines = [line for line in head if not is_remark(line) or "\t" in line]
    delimiter = max(DELIMITERS, key="".join(lines).count)
    records = [split_sheet_row(line, delimiter) for line in lines]
    rows = [
        record
        for record in records
        if MIN_SIZE <= len(record) <= WIDEST_ROW
        and not any(map(marks.resembles_board, record))
        and marks.mostly([cell for cell in record if cell], letters=len(record) > 10)
    ]
    if 2 * len(rows) <= len(lines) or not any(map(any, rows)):
        return None
    width = mode(map(len, rows))
    if width in SIZE_OF_LENGTH and options.format != "grid" and not are_rows(rows, width, options):
        return None
    return sheet_size(rows, options), delimiter


def _grid_size(lines: list[str], options: ReadOptions) -> int | None:
    """The size, if the lines are rows of grids."""
    marks = Marks(options.symbols)
    rows = [row for line in lines if not is_box_line(line) and (row := marks.row(line))]
    widths = Counter(len(row) for row in rows if MIN_SIZE <= len(row) <= MAX_SIZE)
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    size = options.known_size or width
    if options.format == "grid" or not width:
        return (width and size) or None
    if width in SIZE_OF_LENGTH:
        return size if are_rows(rows, width, options) else None
    # Lines of other lengths are rows if there are enough for half a grid, or else fragments.
    boards = sum(find_board(line, marks)[1] is not None for line in lines) - len(rows)
    enough = widths[width] >= width or (2 * widths[width] >= width and len(rows) > boards)
    return size if enough else None
