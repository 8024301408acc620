"""The base class of reports. A subclass writes one file format."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import BinaryIO, NamedTuple, Self

from sudokuq.errors import MalformedJob
from sudokuq.models import Row
from sudokuq.models.job import Case
from sudokuq.presentation.drawing import case_of_row
from sudokuq.presentation.grades import Grades
from sudokuq.presentation.summary import Summary


class ReportRow(NamedTuple):
    """A board's verdict or error, with what a report shows beside it."""

    row: Row
    line: int | None  # Where the board starts in its file.
    extra: Mapping[str, object]  # More columns, such as `file` and `id`.
    case: Callable[[], Case | None]  # Parses the board, which is slow, so only when it is needed.


class Report(ABC):
    """A file of verdicts, written row by row and completed when its `with` block ends.

    Raises MalformedJob if the file cannot be written.
    """

    libraries: Sequence[str] = ()  # The modules of the `tables` extra that the format needs.

    def __init__(self, file: BinaryIO, include: Sequence[str]) -> None:
        self.file = file
        self.include = include  # The answers that get a column. It may change until the first row.
        self.left_out: set[str] = set()  # Answers that rows had, but for which there is no column.
        # For a report that shows them. Whoever writes the rows also adds them to these.
        self.summary = Summary()
        self.grades: Grades | None = None  # The groups of --by.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            with self.file:
                self.finish()
        except OSError as error:
            raise write_error_for(error) from None

    def write(
        self,
        row: Row,
        line: int | None,
        extra: Mapping[str, object],
        case: Callable[[], Case | None] | None = None,
    ) -> None:
        """Add a row. The arguments are the fields of ReportRow.

        Without `case`, the board is taken from the row, which has it only with `--include job`.
        """
        try:
            self.add(ReportRow(row, line, extra, case or (lambda: case_of_row(row))))
        except OSError as error:
            raise write_error_for(error) from None

    @abstractmethod
    def add(self, report_row: ReportRow) -> None:
        """Write one row, or keep it for `finish`."""

    @abstractmethod
    def finish(self) -> None:
        """Write whatever remains, before the file is closed."""


def write_error_for(error: OSError) -> MalformedJob:
    """Return the error to raise when the report's file cannot be written."""
    return MalformedJob(f"--output cannot be written: {(error.strerror or str(error)).lower()}")
