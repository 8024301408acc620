"""Read the FILE arguments of `check` and `submit` as one stream of batches."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from sudokuq.errors import MalformedJob
from sudokuq.formats import Reading
from sudokuq.formats.file_batch import FileBatch
from sudokuq.formats.flags import ParsedFlags
from sudokuq.formats.input_file import InputFile
from sudokuq.formats.reports import kept_name
from sudokuq.models import ErrorInfo
from sudokuq.models.answers import INCLUDES
from sudokuq.presentation.text import printable

# An input of up to this many boards is counted in advance, and `submit --wait` makes a job of each.
SMALL_INPUT_BOARDS = 2_000


@dataclass(frozen=True)
class BadFile:
    """An error about a whole file, or a whole batch in it. The rest of the input is still read."""

    source: str
    error: ErrorInfo


class Inputs:
    """The batches of all the files, in order. It can be iterated only once.

    The first SMALL_INPUT_BOARDS boards are read at once, because the form of the output depends on
    how many there are. `count` is the number of boards, or None if there are more than that.
    `kept_names` are the output's names for the columns that --keep copies from the input.
    With --explain, `explain` is called with each line of text that says how a file is read.
    """

    def __init__(
        self,
        files: Sequence[str],
        flags: ParsedFlags,
        max_boards: int,
        explain: Callable[[str], None] | None,
    ) -> None:
        self.files = files
        self.kept_names = [kept_name(column) for column in flags.read_options.keep]
        self.read_options = flags.read_options
        self._flags = flags
        self._explain = explain
        self._unread = self._read(max_boards)
        self._read_ahead: list[FileBatch | BadFile] = []
        self.count: int | None = 0
        for file_batch in self._unread:
            self._read_ahead.append(file_batch)
            self.count += len(file_batch) if isinstance(file_batch, FileBatch) else 0
            if self.count > SMALL_INPUT_BOARDS:
                self.count = None
                break

    @property
    def total_bytes(self) -> int:
        """The size of the files on disk. Standard input counts as empty."""
        return sum(Path(file).stat().st_size for file in self.files if _exists(file))

    @property
    def include(self) -> list[str]:
        """The answers that --include asks for, or that a job among the first boards asks for."""
        asked = set(self._flags.job_fields.get("include", ()))
        for file_batch in self._read_ahead:
            if isinstance(file_batch, FileBatch):
                asked.update(file_batch.job.include)
        return [name for name in INCLUDES if name in asked]

    def __iter__(self) -> Iterator[FileBatch | BadFile]:
        # Each batch is removed from the list as it is yielded, so that its memory can be freed.
        read_ahead = (self._read_ahead.pop(0) for _ in range(len(self._read_ahead)))
        return chain(read_ahead, self._unread)

    def _read(self, max_boards: int) -> Iterator[FileBatch | BadFile]:
        for argument in self.files:
            # An argument that is a board itself has no name.
            name = argument if _exists(argument) or argument == "-" else ""
            file = InputFile(argument, name, self._flags)
            try:
                for section in file.sections(max_boards, partial(self._explain_reading, file)):
                    yield file.batch_of(section)
            except MalformedJob as error:
                yield BadFile(name, ErrorInfo.of(error))

    def _explain_reading(self, file: InputFile, reading: Reading) -> None:
        """Print each decision about how the file is read, with the flag that would override it."""
        if not self._explain:
            return
        name = file.name_with(reading.sheet) or "the argument"
        self._explain(printable(f"{name}: read as {reading.form} (--format)"))
        for flag, choice in reading.choices.items():
            self._explain(printable(f"  {choice} ({flag})"))


def _exists(argument: str) -> bool:
    """Return whether a FILE argument names something on disk."""
    # Path.exists would raise for a board that is too long to be a file name.
    return os.path.exists(argument)  # noqa: PTH110
