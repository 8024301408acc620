"""The FILE arguments of `check` and `submit`, as a stream of batches."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from sudokuq.errors import MalformedJob
from sudokuq.formats import Reading, read_blocks, read_json
from sudokuq.formats.file_batch import FileBatch
from sudokuq.formats.flags import apply_flags, job_fields, parse_rules, read_options
from sudokuq.formats.reports import kept_name
from sudokuq.models import ErrorInfo
from sudokuq.models.answers import INCLUDES
from sudokuq.presentation.text import printable

# Up to this many boards, an input is small: it is counted in advance, and shown board by board.
SMALL = 2_000


@dataclass(frozen=True)
class BadFile:
    """A fault of a whole file, or of a whole batch in it. The rest is still read."""

    source: str
    error: ErrorInfo


class Inputs:
    """Streams the files as batches. `count` is their number of boards, if that is small."""

    def __init__(
        self, flags: Mapping[str, Any], max_boards: int, explain: Callable[[str], None]
    ) -> None:
        self.files: tuple[str, ...] = flags["files"]
        rules = _read_rules(flags["rules"]) if flags["rules"] else {}
        self._fields, self._options = job_fields(flags, rules), read_options(flags)
        self.kept_names = [*map(kept_name, self._options.keep)]
        self._explain = explain if flags["explain"] else lambda _: None
        self._rest = self._read(max_boards)
        self._ahead: list[FileBatch | BadFile] = []
        self.count: int | None = 0
        for file_batch in self._rest:
            self._ahead.append(file_batch)
            self.count += len(file_batch) if isinstance(file_batch, FileBatch) else 0
            if self.count > SMALL:
                self.count = None
                break

    @property
    def size(self) -> int:
        """The bytes of the files, as far as that is known before reading them."""
        return sum(Path(file).stat().st_size for file in self.files if _exists(file))

    @property
    def include(self) -> list[str]:
        """What the flags and the first jobs ask for."""
        jobs = [
            file_batch.job.include
            for file_batch in self._ahead
            if isinstance(file_batch, FileBatch)
        ]
        return [name for name in INCLUDES if name in chain(self._fields.get("include", ()), *jobs)]

    def __iter__(self) -> Iterator[FileBatch | BadFile]:
        ahead = (self._ahead.pop(0) for _ in range(len(self._ahead)))
        return chain(ahead, self._rest)

    def _read(self, max_boards: int) -> Iterator[FileBatch | BadFile]:
        for file in self.files:
            source = file if _exists(file) or file == "-" else ""
            try:
                explain = partial(self._describe, source)
                for section in read_blocks(file, self._options, max_boards, explain):
                    apply_flags(section, self._fields)
                    yield FileBatch.of(_named(source, section.sheet), section)
            except MalformedJob as error:
                yield BadFile(source, ErrorInfo.of(error))

    def _describe(self, source: str, reading: Reading) -> None:
        name = _named(source, reading.sheet) or "the argument"
        self._explain(printable(f"{name}: read as {reading.form} (--format)"))
        for flag, choice in reading.choices.items():
            self._explain(printable(f"  {choice} ({flag})"))


def _read_rules(path: Path) -> dict[str, Any]:
    try:
        return parse_rules(read_json(path))
    except MalformedJob as error:
        raise MalformedJob(f"--rules {path}: {error}") from None


def _exists(file: str) -> bool:
    """Unlike Path.exists, this takes a board that is too long to be a file name."""
    return os.path.exists(file)  # noqa: PTH110


def _named(source: str, sheet: str | None) -> str:
    return f"{source}[{sheet}]" if sheet else source
