"""Detect the format of a file, and hand the file to the reader for that format.

The readers are tried in order, and the first that recognises the file's start reads all of it. If
none does, the file is read as one board a line.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from sudokuq.core.board import MIN_SIZE
from sudokuq.errors import MalformedJob
from sudokuq.formats.findings import Damaged, Found, Reading
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.parts.classifier import PartClassifier
from sudokuq.formats.readers import (
    arrow,
    cell_list,
    grids,
    hodoku,
    jigsaw,
    json_files,
    lines,
    npy,
    opensudoku,
    reply_files,
    sadman,
    samurai,
    sheet,
    table,
    unsupported,
    workbook,
)
from sudokuq.formats.source import Source

Recogniser: TypeAlias = Callable[[Source, ReadOptions], Reading | None]


# Each recogniser, with the values of --format under which it is tried. Without --format, all are
# tried. An empty set means only without --format, and None means under any --format.
RECOGNISERS: tuple[tuple[Recogniser, set[str] | None], ...] = (
    (arrow.recognise, None),
    (npy.recognise, None),
    (unsupported.refuse_binary, None),
    (opensudoku.recognise, set()),
    (reply_files.recognise_tagged, set()),
    (unsupported.refuse_markup, set()),
    (json_files.recognise, {"json", "jsonl"}),
    (reply_files.recognise, {"csv"}),
    (sadman.recognise, set()),
    (hodoku.recognise, {"lines"}),
    (lines.recognise_links, {"lines", "csv"}),
    (samurai.refuse_ragged, {"grid", "csv"}),
    (sheet.recognise, {"grid", "csv"}),
    (table.recognise, {"csv"}),
    (cell_list.recognise, {"cells"}),
    (grids.recognise, {"grid", "csv"}),
)


def detect_format(source: Source, options: ReadOptions) -> Iterator[Reading]:
    """Detect a file's format and yield its `Reading`.

    A workbook yields one for each sheet, and each sheet is read as if it were a CSV file.
    """
    if not workbook.is_workbook(source):
        yield _reading(source, options)
        return
    for name, sheet_source in workbook.sheets(source, options):
        try:
            yield _reading(sheet_source, options, name)
        except MalformedJob as error:
            if name is None:
                raise sheet_source.read_error or error from None
            # A sheet with too few digits for a board holds only notes, and is skipped.
            if sum(map(str.isdigit, "".join(sheet_source.head))) >= MIN_SIZE**2:
                yield Reading("unclear", [Damaged(1, error)], sheet=name)
        if sheet_source.read_error:
            raise sheet_source.read_error


def _reading(source: Source, options: ReadOptions, sheet_name: str | None = None) -> Reading:
    """Return the reading of one file or sheet, with any jigsaw regions joined to their boards."""
    tried = (
        recognise(source, options)
        for recognise, formats in RECOGNISERS
        if not options.format or formats is None or options.format in formats
    )
    reading = next(filter(None, tried), None) or lines.read(source, options)
    is_table = "--column" in reading.choices
    if options.needs_columns and not is_table:
        flags = "--keep, --by, --puzzle-column and --ref-column"
        raise MalformedJob(f"{flags} need columns, but this reads as {reading.form}")
    boards: Iterable[Found] = _with_long_line_errors(reading.boards, source)
    if not is_table:  # In a table, regions have a column of their own.
        is_ignored = PartClassifier(options, "map").is_ignored("regions")
        boards = jigsaw.with_regions(boards, is_ignored, is_sheet=sheet_name is not None)
    return reading._replace(boards=boards, sheet=sheet_name)


def _with_long_line_errors(findings: Iterable[Found], source: Source) -> Iterator[Found]:
    """Give each overlong line its real error, in place of the error for its placeholder."""
    for found in findings:
        if source.too_long and isinstance(found, Damaged):
            found = found._replace(error=source.too_long.pop(found.line, found.error))
        yield found
