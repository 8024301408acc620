"""A file whose start can be looked at before it is read, a piece at a time and without seeking."""

import gzip
import io
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from sudokuq.errors import MalformedJob
from sudokuq.formats.remarks import is_header, is_remark
from sudokuq.models.job import MAX_JOB_BYTES

MAX_LINE = 65_536
BUFFER_BYTES = 32_768
SAMPLE = 200  # The lines, rows or records that decide how a file is read.
_START = 2 * MAX_LINE
# Every reader takes this for a damaged board, so the line keeps its place among the rows.
_IN_PLACE_OF_A_LONG_LINE = "1." * 100


class NumberedLines(NamedTuple):
    """Some whole lines, and the number of each."""

    numbers: Sequence[int]
    lines: list[str]


class Source:
    """A fault ends its bytes early and waits in `fault`, so a reader finishes what it holds."""

    def __init__(self, pieces: Iterable[bytes], suffix: str = "", path: Path | None = None) -> None:
        self.suffix, self._path = suffix, path
        self.fault: MalformedJob | None = None
        self.too_long: dict[int, MalformedJob] = {}
        self.start, self.buffers = look_ahead(self._until_fault(pieces), _START)

    @cached_property
    def head(self) -> list[str]:
        """The first lines, up to the end of `sample`."""
        lines = self._without_header(1, self._first_lines)
        ends = [at for at, line in enumerate(lines[: 20 * SAMPLE]) if not is_remark(line)]
        return lines[: ends[SAMPLE]] if len(ends) > SAMPLE else lines

    @cached_property
    def _first_lines(self) -> list[str]:
        lines = _as_text([self.start]).read().split("\n")
        return lines if len(self.start) < _START else lines[:-1] or lines

    @cached_property
    def _header(self) -> int:
        """The number of a line such as `100 4` above the boards, or 0."""
        numbered = enumerate(self._first_lines, 1)
        match [*islice((each for each in numbered if not is_remark(each[1])), 2)]:
            case [(number, first), (_, second)] if is_header(first, second):
                return number
        return 0

    def _without_header(self, first: int, lines: list[str]) -> list[str]:
        """Turn the header into a comment, if it is among these lines, which start at `first`."""
        if 0 <= (at := self._header - first) < len(lines):
            return [*lines[:at], f"# {lines[at]}", *lines[at + 1 :]]
        return lines

    @cached_property
    def sample(self) -> list[str]:
        """The first lines that are no remarks. They vote, so a damaged one misleads no reader."""
        return [line for line in self.head if not is_remark(line)][:SAMPLE]

    def pages(self, limit: int = MAX_LINE) -> Iterator[NumberedLines]:
        text, number = _as_text(self.buffers), 1
        while page := text.read(BUFFER_BYTES):
            *lines, last = page.split("\n")
            last += text.readline(limit + 1 - len(last))
            if last.endswith("\n") or (0 < len(last) <= limit and not self.fault):
                lines.append(last.removesuffix("\n"))
            elif len(last) > limit:
                error = MalformedJob(
                    f"line {number + len(lines)} is longer than {limit:,} characters"
                )
                rests = (text.readline(BUFFER_BYTES) for _ in range(MAX_JOB_BYTES // BUFFER_BYTES))
                if all(rest and not rest.endswith("\n") for rest in rests):  # No end is in sight.
                    self.fault, text = error, _as_text([])
                else:
                    self.too_long[number + len(lines)] = error
                    lines.append(_IN_PLACE_OF_A_LONG_LINE)
            if lines:
                yield NumberedLines(
                    range(number, number + len(lines)), self._without_header(number, lines)
                )
            number += len(lines)

    def lines(self, limit: int = MAX_LINE) -> Iterator[tuple[int, str]]:
        return (line for page in self.pages(limit) for line in zip(*page, strict=True))

    def text(self, most: int) -> str:
        return _as_text(self.buffers).read(most)

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """For a library that seeks. What comes from a pipe is copied first."""
        if self._path:
            yield self._path
            return
        with TemporaryDirectory() as folder:
            with (path := Path(folder, "copy")).open("wb") as file:
                file.writelines(self.buffers)
            yield path

    def _until_fault(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        try:
            yield from pieces
        except MalformedJob as error:
            self.fault = error
        except EOFError:
            self.fault = MalformedJob("the gzip data is truncated: fetch or compress it again")
        except (gzip.BadGzipFile, zlib.error) as error:
            self.fault = MalformedJob(f"bad gzip data: {error}")
        except OSError as error:
            self.fault = unreadable(error)


class Stream(io.RawIOBase):
    """Pieces of bytes as a file."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces, self._piece = filter(None, pieces), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (count := self._piece.readinto(buffer)):
            self._piece = io.BytesIO(next(self._pieces, b""))
        return count or self._piece.readinto(buffer)


def look_ahead(pieces: Iterator[bytes], length: int) -> tuple[bytes, Iterator[bytes]]:
    """About the first `length` bytes, and all the pieces still."""
    start = bytearray()
    while len(start) < length and (piece := next(pieces, None)) is not None:
        start += piece
    return bytes(start), chain([bytes(start)], pieces)


def unreadable(error: OSError) -> MalformedJob:
    if isinstance(error, IsADirectoryError):
        return MalformedJob("is a directory: name the files in it")
    return MalformedJob(f"cannot be read: {(error.strerror or str(error)).lower()}")


def _as_text(pieces: Iterable[bytes]) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BufferedReader(Stream(pieces)), "utf-8-sig", "replace")
