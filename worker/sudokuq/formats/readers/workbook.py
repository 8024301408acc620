"""Convert each sheet of an Excel `.xlsx` workbook to CSV, for the other readers to read.

Each row becomes one line, so the line that is reported for a board is its row in the sheet.
"""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from decimal import Decimal
from functools import partial
from itertools import chain, islice
from typing import Any

from sudokuq.core.board import MAX_SIZE, MIN_SIZE
from sudokuq.errors import MalformedJob
from sudokuq.formats.binary import (
    check_compression_ratio,
    reporting_damage_to,
    requiring_tables_extra,
)
from sudokuq.formats.cell_syntax import CellSyntax
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.readers.formulas import SAVE_AGAIN, Formulas
from sudokuq.formats.readers.unsupported import refuse_other_zip
from sudokuq.formats.readers.values import as_text
from sudokuq.formats.source import SAMPLE_SIZE, Source

MAX_ROWS = 2**20  # As in Excel.
MAX_COLUMNS = 2_000
# The limit on a workbook's decompressed size, since its text is held in memory.
MAX_WORKBOOK_BYTES = 512 * 2**20
# Up to this decompressed size, a workbook may have any compression ratio.
_ALLOWANCE_BYTES = 16 * 2**20
# Excel keeps 15 digits of a number, and puts zeros in place of any further ones.
_MIN_INEXACT_NUMBER = 10**15


def is_workbook(source: Source) -> bool:
    """Whether the file is a zip archive, as a workbook is. `sheets` refuses other archives."""
    return source.start.startswith(b"PK\x03\x04")


def sheets(source: Source, options: ReadOptions) -> Iterator[tuple[str | None, Source]]:
    """Yield the name and the CSV of each sheet that is not empty, or of the one in `--records`.

    The name is None if the workbook has only one sheet.
    """
    with requiring_tables_extra("reading a workbook"):
        import defusedxml  # noqa: F401 (openpyxl refuses XML entities only with it)
        from openpyxl import load_workbook
    with (
        source.on_disk() as path,
        path.open("rb") as file,
        warnings.catch_warnings(action="ignore"),
    ):
        with reporting_damage_to("workbook or zip archive"):
            with zipfile.ZipFile(file) as archive:
                refuse_other_zip(archive.namelist())
                _check_size(archive, size := path.stat().st_size)
                formulas = Formulas.of(archive)
            load = partial(load_workbook, file, read_only=True, keep_links=False)
            book = load(data_only=True)
            written = load(data_only=False) if formulas.are_used else book
        with closing(book), closing(written):
            for sheet in _chosen_sheets(book.worksheets, options.records):
                stored = formulas.rows(sheet, written[sheet.title])
                sheet_source = Source(_as_csv(stored, options, size), ".csv")
                if sheet_source.start or sheet_source.read_error:
                    yield sheet.title if len(book.worksheets) > 1 else None, sheet_source


def _check_size(archive: zipfile.ZipFile, size: int) -> None:
    """Raise MalformedJob if an archive of `size` bytes decompresses to too many."""
    unpacked = sum(member.file_size for member in archive.infolist())
    check_compression_ratio(size, unpacked, _ALLOWANCE_BYTES)
    if unpacked > MAX_WORKBOOK_BYTES:
        raise MalformedJob(
            f"the workbook unpacks to over {MAX_WORKBOOK_BYTES >> 20} MiB: save it as CSV"
        )


def _chosen_sheets(sheets: list[Any], name: str | None) -> list[Any]:
    """Return the sheet with this name, or all sheets if there is no name. Raises MalformedJob."""
    found = [s for s in sheets if not name or s.title.casefold() == name.lstrip("/").casefold()]
    if name and not found:
        known = ", ".join(repr(sheet.title) for sheet in sheets[:20])
        raise MalformedJob(f"--records {name!r} is not a sheet of this workbook, which has {known}")
    return found


def _as_csv(stored: Iterator[Sequence[object]], options: ReadOptions, size: int) -> Iterator[bytes]:
    """Yield a sheet's rows as CSV, padded to one width. `size` is the workbook's size in bytes."""
    with reporting_damage_to("workbook"):
        rows: Iterator[list[str]] = map(_texts, islice(stored, MAX_ROWS))
        if not options.extract:  # A reply needs its line breaks, and then counts as several lines.
            rows = ([text.replace("\r", " ").replace("\n", " ") for text in row] for row in rows)
        first = list(islice(rows, SAMPLE_SIZE))
        if len(first) < SAMPLE_SIZE and not any(first):
            return
        width = max(map(len, first))
        if not options.extract and not any(map(CellSyntax(options).resembles_board, chain(*first))):
            if sum(_count_formulas(row) >= MIN_SIZE for row in first) >= MIN_SIZE:
                raise MalformedJob(f"a sheet may hold a grid of formulas: {SAVE_AGAIN}")
            # No cell holds a whole board, so this may be a grid. A workbook does not store the
            # empty cells to its right and below it, which may be its blanks, so add some.
            width = max(width, 12)
            rows = chain(rows, [[]] * (MAX_SIZE + 1))
        rows, cells = chain(first, rows), 0
        while chunk := list(islice(rows, SAMPLE_SIZE)):
            # Empty cells take no room in the file, so a tiny sheet can expand to a huge CSV.
            cells += sum(max(len(row), width) for row in chunk)
            check_compression_ratio(size, cells, _ALLOWANCE_BYTES)
            yield _encode_csv([*row, *[""] * (width - len(row))] for row in chunk)
        if next(stored, None) is not None:
            raise MalformedJob(f"the sheet has more than {MAX_ROWS:,} rows")


def _count_formulas(row: list[str]) -> int:
    return sum(text.startswith("=") for text in row)


def _texts(row: Sequence[object]) -> list[str]:
    """Return a row's cells as text, up to the last that is not empty."""
    if any(row[MAX_COLUMNS:]):
        raise MalformedJob(f"the sheet has more than {MAX_COLUMNS:,} columns")
    end = max(
        (index for index, value in enumerate(row[:MAX_COLUMNS], 1) if value is not None), default=0
    )
    return [*map(_text, row[:end])]


def _text(value: object) -> str:
    """Return a cell as text.

    A number that has lost digits is written as `4.30000E+78`, so that it is reported as damaged.
    """
    if isinstance(value, int) and value >= _MIN_INEXACT_NUMBER and value % 10 == 0:
        return f"{Decimal(value):.5E}"
    return as_text(value)


def _encode_csv(rows: Iterable[list[str]]) -> bytes:
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode(errors="replace")
