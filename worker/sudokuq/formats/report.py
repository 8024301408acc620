"""Write verdicts for programs, spreadsheets and terminals."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from textwrap import wrap
from typing import Self, TextIO

from pydantic_core import to_json

from sudokuq.core.board import cell_name, to_text
from sudokuq.core.rules import Cell
from sudokuq.errors import MalformedJob
from sudokuq.models import Conflict, ErrorRow, Row, Verdict
from sudokuq.models.answers import Ambiguity, Difficulty, Given, Hint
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
    fields = {"line": line, "ref": row.ref, **vars(row), **(row.model_extra or {})}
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
    cells = _names(conflict.cells)
    if conflict.value is None:
        return f"{unit}: {cells}"
    if symbols and conflict.rule != "cage_sum" and conflict.rule not in KINDS:
        return f"{unit}: {symbols[conflict.value - 1]} at {cells}"
    return f"{unit}: {conflict.value} at {cells}"


class Report:
    """A file with a row for each board. Raises MalformedJob if it cannot be written."""

    def __init__(self, file: TextIO, is_csv: bool, include: Sequence[str]) -> None:
        self._answers = [*include, "unanswered"] if include else []
        self.left_out: set[str] = set()  # Answers that rows had, but for which there is no column.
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
                if row.model_extra:
                    self.left_out.update(row.model_extra.keys() - self._answers)
                answers = [_answer(name, row, symbols) for name in self._answers]
                cells = (line, row.ref, *_outcome(row, symbols), *answers, *extra.values())
                self._csv.writerow([_as_text(c) if c and type(c) is str else c for c in cells])
        except OSError as error:
            raise _unwritable(error) from None

    def _write_header(self, extra: Mapping[str, object]) -> None:
        if self._csv and self._needs_header:
            self._csv.writerow([*COLUMNS, *self._answers, *extra])
            self._needs_header = False


def open_report(path: Path, include: Sequence[str] = ()) -> Report:
    """Start a `.csv` or `.jsonl` file. Use the report as a context manager."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".jsonl"):
        raise MalformedJob("--output needs a file name that ends in .csv or .jsonl")
    with _writing():
        return Report(path.open("w", encoding="utf-8", newline=""), suffix == ".csv", include)


def _outcome(row: Row, symbols: str | None) -> tuple[str | None, ...]:
    """The cells from `verdict` to `error`."""
    if isinstance(row, ErrorRow):
        verdict = "malformed" if row.error.is_refusal else "failed"
        return verdict, None, None, None, row.error.message
    verdict = in_a_word(row)
    conflicts = "; ".join(_describe(conflict, symbols) for conflict in row.conflicts)
    return verdict, conflicts, row.solutions, _spaced(row.solution or ()), None


def _answer(name: str, row: Row, symbols: str | None) -> str | None:
    """An empty cell means that it does not apply."""
    match name, getattr(row, name, None):
        case _, None:
            return None
        case "board", rows:
            return _spaced(rows)
        case "canonical", form:
            return str(form) if form.count(".") > 1 else " ".join(wrap(form, 9))
        case "unanswered", names:
            return " ".join(names)
        case _, Ambiguity(cells=cells, repair=repair):
            givens = [given.spelt(symbols) for given in repair]
            return f"{_names(cells)}; repair: {' '.join(givens)}"
        case _, Difficulty(technique=technique, level=level):
            return f"{level}: {technique}"
        case _, Hint(cell=cell, value=value) as hint:
            return f"{Given(cell=cell, value=value).spelt(symbols)}: {hint.spelt(symbols)}"
    return _names(getattr(row, name)) or "none"


def _names(cells: Iterable[Cell]) -> str:
    return " ".join(cell_name(*cell) for cell in cells)


def _spaced(rows: Iterable[list[int]]) -> str:
    """With a space after each row, a spreadsheet does not round a board as a number."""
    return " ".join(to_text(bytes(cells)) for cells in rows)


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
