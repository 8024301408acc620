"""What all reports share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import BinaryIO, NamedTuple, Self

from sudokuq.errors import MalformedJob
from sudokuq.models import Row
from sudokuq.models.job import Case
from sudokuq.presentation.drawing import case_in


class ReportRow(NamedTuple):
    """A row and where it is from. Its board is parsed only if the report calls `case`."""

    row: Row
    line: int | None
    extra: Mapping[str, object]
    case: Callable[[], Case | None]


class Report(ABC):
    """A file about boards. Raises MalformedJob if it cannot be written."""

    libraries: Sequence[str] = ()

    def __init__(self, file: BinaryIO, include: Sequence[str]) -> None:
        self.file, self.include = file, include
        self.left_out: set[str] = set()  # Answers that rows had, but for which there is no column.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            with self.file:
                self.finish()
        except OSError as error:
            raise unwritable(error) from None

    def write(
        self,
        row: Row,
        line: int | None,
        extra: Mapping[str, object],
        case: Callable[[], Case | None] | None = None,
    ) -> None:
        try:
            self.add(ReportRow(row, line, extra, case or (lambda: case_in(row))))
        except OSError as error:
            raise unwritable(error) from None

    @abstractmethod
    def add(self, entry: ReportRow) -> None: ...

    @abstractmethod
    def finish(self) -> None: ...


def unwritable(error: OSError) -> MalformedJob:
    return MalformedJob(f"--output cannot be written: {(error.strerror or str(error)).lower()}")
