"""Read the text files that --extract takes: a CSV file of replies, or a file that is one reply.

A reply has line breaks, quotes and grids in it. That defeats the guards of `delimited.py` against
stray quotes, so this module leaves the splitting to `csv`, and insists on a header.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from sudokuq.core.extraction import MAX_TEXT_BYTES
from sudokuq.errors import MalformedJob
from sudokuq.formats.cell_syntax import MAX_ROW_CELLS, CellSyntax
from sudokuq.formats.findings import Found, FoundBoard, Reading, damaged
from sudokuq.formats.names import normalise_name
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.parts.classifier import PartClassifier, Risk
from sudokuq.formats.parts.reply_names import names_a_reply
from sudokuq.formats.readers.columns import BOARD_NAMES, Header
from sudokuq.formats.readers.delimited import DELIMITERS, Record, split_record
from sudokuq.formats.readers.rows import RowReader
from sudokuq.formats.source import SAMPLE_SIZE, Source
from sudokuq.models.job import MAX_JOB_BYTES

_MAX_TITLE_LINES = 10  # Above the header.
_NOT_A_ROW = re.compile(r"\s*+(```\s*+)?")  # Empty, or the end of a fence around the table.


def recognise(source: Source, options: ReadOptions) -> Reading | None:
    """Return a reading if --extract is given. Without it, raise if it seems to be missing."""
    if not options.extract:
        _check_for_prose(source, options)
        return None
    if header := _find_header(source, options):
        return _read_table(source, options, *header)
    if options.column is not None or source.suffix in (".csv", ".tsv"):
        raise MalformedJob("--extract needs a header that names the replies, or --column NAME")
    # Taken as one reply, a list of boards would lose all but the last.
    syntax = CellSyntax(options)
    boards = [line for line in source.sample if len(syntax.cells(line)) > MAX_ROW_CELLS]
    if len(boards) == len(source.sample) > 1 and all(map(syntax.is_whole_board, boards)):
        return None
    return _one_reply(source)


def recognise_tagged(source: Source, options: ReadOptions) -> Reading | None:
    """Return a reading if the file is a reply that starts with a tag, and so looks like XML."""
    is_tagged = source.start.lstrip().lower().startswith((b"<think", b"<answer"))
    if is_tagged and not options.extract:
        raise MalformedJob("this looks like a language model's reply: give --extract")
    return _one_reply(source) if is_tagged else None


def _one_reply(source: Source) -> Reading:
    return Reading("one reply", [FoundBoard(1, source.text(MAX_TEXT_BYTES + 1))])


def _find_header(source: Source, options: ReadOptions) -> tuple[int, str, Record] | None:
    """Return the line number, the delimiter and the names of a header that names the replies."""
    wanted = {normalise_name(options.column)} if options.column else BOARD_NAMES
    is_table = options.column or options.format or source.suffix in (".csv", ".tsv")
    for number, line in enumerate(source.head[: _MAX_TITLE_LINES if is_table else 1], 1):
        delimiter = max(DELIMITERS, key=line.count)
        names = [*map(normalise_name, split_record(line, delimiter))] if line.strip() else []
        has_name = any(name in wanted or names_a_reply(name) for name in names)
        if has_name and (is_table or len(names) > 1):
            return number, delimiter, names
    return None


def _check_for_prose(source: Source, options: ReadOptions) -> None:
    """Raise MalformedJob if the file is a table in which a column of replies has grids in prose."""
    if options.column is not None or not (header := _find_header(source, options)):
        return
    number, delimiter, names = header
    classifier = PartClassifier(options, "column")
    for _, record in _records(source.head[number:], delimiter):
        replies = [
            part for part in zip(names, record or (), strict=False) if names_a_reply(part[0])
        ]
        for concern in classifier.concerns(replies, options.known_size or 9):
            if concern.risk is Risk.GRID_IN_TEXT:
                raise classifier.error(concern, names)


def _read_table(
    source: Source, options: ReadOptions, header_line: int, delimiter: str, names: Record
) -> Reading:
    lines = (line for _, line in islice(source.lines(MAX_JOB_BYTES), header_line, None))
    records = _records(lines, delimiter)
    first = [*islice(records, SAMPLE_SIZE)]
    sample = [record for _, record in first if record and len(record) == len(names)]
    rows = RowReader(Header(names, sample, options), sample, options, "column")

    def read(records: Iterable[tuple[int, Record | None]]) -> Iterator[Found]:
        for offset, record in records:
            line = header_line + offset
            if record is None or any(record[len(names) :]) or len(record) < len(names):
                yield damaged(line, f"the row is not {len(names)} cells: check its quotes")
            elif [*map(normalise_name, record)] != names:  # The header recurs in joined files.
                yield rows.read_row(line, record.__getitem__)

    form = f"a table with a header on line {header_line}, split at {delimiter!r}"
    return Reading(form, (found for part in (first, records) for found in read(part)), rows.choices)


def _records(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, Record | None]]:
    """Yield each record that is not empty, or None for a broken one, with the line of its start."""
    csv.field_size_limit(MAX_JOB_BYTES)  # Its default, for the whole process, is 128 KiB.
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, strict=True)
    while True:
        line, record = reader.line_num + 1, None
        with suppress(csv.Error):
            if (record := next(reader, None)) is None:
                return
        if record is None or not _NOT_A_ROW.fullmatch("".join(record)):
            yield line, record
