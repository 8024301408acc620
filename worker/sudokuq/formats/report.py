"""Write verdicts for programs, spreadsheets and terminals."""

import csv
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Self, TextIO

from pydantic_core import to_json

from sudokuq.core.board import cell_name, to_text
from sudokuq.errors import MalformedJob
from sudokuq.models import Conflict, ErrorRow, Row, Verdict
from sudokuq.models.constraints import KINDS

COLUMNS = ("line", "ref", "verdict", "conflicts", "solutions", "solution", "error")

# Control characters, line separators, what reorders text, and the halves of surrogate pairs.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
# Where a formula could start: in some countries a spreadsheet also splits a CSV file at ";".
_BEFORE_FORMULA = re.compile('(?:^|(?<=;))(?=[ "]*[=+\\-@\uff1d\uff0b\uff0d\uff20])')


def printable(text: str) -> str:
    """Spell out, as escapes, the characters that a terminal would act on."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def json_line(row: Row, line: int | None, extra: Mapping[str, object]) -> str:
    """The row as one JSON object, with no line end."""
    fields = {"line": line, "ref": row.ref, **vars(row)}
    del fields["index"]
    try:
        text = to_json(fields | dict(extra)).decode()
    except ValueError:
        # A file's name need not be valid Unicode.
        names = {key: printable(value) for key, value in extra.items() if isinstance(value, str)}
        text = to_json({**fields, **extra, **names}).decode()
    if text.isascii() and "\x7f" not in text:
        return text
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def in_a_word(verdict: Verdict) -> str:
    return "solved" if verdict.solved else "valid" if verdict.valid else "invalid"


def _describe(conflict: Conflict, symbols: str | None) -> str:
    """A conflict as people count: `row 1: 5 at r1c1 r1c9`."""
    unit = conflict.rule if conflict.index is None else f"{conflict.rule} {conflict.index + 1}"
    cells = " ".join(cell_name(*cell) for cell in conflict.cells)
    if conflict.value is None:
        return f"{unit}: {cells}"
    if symbols and conflict.rule != "cage_sum" and conflict.rule not in KINDS:
        return f"{unit}: {symbols[conflict.value - 1]} at {cells}"
    return f"{unit}: {conflict.value} at {cells}"


class Report:
    """A file with a row for each board. Raises MalformedJob if it cannot be written."""

    def __init__(self, file: TextIO, is_csv: bool) -> None:
        self._file = file
        self._csv = csv.writer(file) if is_csv else None
        self._needs_header = is_csv

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with _writing(), self._file:
            self._write_header({})

    def write(
        self, row: Row, line: int | None, extra: Mapping[str, object], symbols: str | None = None
    ) -> None:
        try:
            if self._csv is None:
                self._file.write(json_line(row, line, extra) + "\n")
            else:
                self._write_header(extra)
                cells = (line, row.ref, *_outcome(row, symbols), *extra.values())
                self._csv.writerow([_as_text(c) if c and type(c) is str else c for c in cells])
        except OSError as error:
            raise _unwritable(error) from None

    def _write_header(self, extra: Mapping[str, object]) -> None:
        if self._csv and self._needs_header:
            self._csv.writerow([*COLUMNS, *extra])
            self._needs_header = False


def open_report(path: Path) -> Report:
    """Start a `.csv` or `.jsonl` file. Use the report as a context manager."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".jsonl"):
        raise MalformedJob("--output needs a file name that ends in .csv or .jsonl")
    with _writing():
        return Report(path.open("w", encoding="utf-8", newline=""), suffix == ".csv")


def _outcome(row: Row, symbols: str | None) -> tuple[str | None, ...]:
    """The cells from `verdict` to `error`."""
    if isinstance(row, ErrorRow):
        verdict = "malformed" if row.error.is_refusal else "failed"
        return verdict, None, None, None, row.error.message
    verdict = in_a_word(row)
    conflicts = "; ".join(_describe(conflict, symbols) for conflict in row.conflicts)
    # With a space after each row, a spreadsheet does not round the solution as a number.
    solution = " ".join(to_text(bytes(cells)) for cells in row.solution) if row.solution else None
    return verdict, conflicts, row.solutions, solution, None


def _as_text(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from running a cell as a formula."""
    if not cell.isprintable():
        cell = printable(cell)
    return _BEFORE_FORMULA.sub("'", cell)


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _unwritable(error) from None


def _unwritable(error: OSError) -> MalformedJob:
    return MalformedJob(f"--output cannot be written: {(error.strerror or str(error)).lower()}")
