"""Provide `Source`, the input of every reader: a stream of bytes whose start can be inspected.

Detecting a file's format needs its first lines, but the file may be a pipe, which cannot be
rewound. So `Source` keeps the start in memory and replays it when the file is read.
"""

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
from sudokuq.formats.boilerplate import is_boilerplate, is_header
from sudokuq.models.job import MAX_JOB_BYTES

MAX_LINE_LENGTH = 65_536
BUFFER_BYTES = 32_768
SAMPLE_SIZE = 200  # The lines, rows or records that decide how a file is read.
# How many bytes are read ahead to detect the format.
_START_BYTES = 2 * MAX_LINE_LENGTH
# Stands in for a line that is too long. Every reader takes this text for a damaged board, so the
# line still gets a row in the report. Its real error is in `Source.too_long`.
_LONG_LINE_PLACEHOLDER = "1." * 100


class NumberedLines(NamedTuple):
    """A chunk of whole lines, with the line number of each."""

    numbers: Sequence[int]
    lines: list[str]


class Source:
    """An open file, which can be read once: as bytes, as lines or as text.

    `start` holds its first bytes and `buffers` yields all of them, the start included. `suffix` is
    the extension of its name.

    An error in reading is not raised. It ends the bytes early and is stored in `read_error`, so
    that a reader can finish the boards that it has. `too_long` holds the error for each overlong
    line, by line number.
    """

    def __init__(
        self, buffers: Iterable[bytes], suffix: str = "", path: Path | None = None
    ) -> None:
        self.suffix, self._path = suffix, path
        self.read_error: MalformedJob | None = None
        self.too_long: dict[int, MalformedJob] = {}
        self.start, self.buffers = look_ahead(self._until_error(buffers), _START_BYTES)

    @cached_property
    def head(self) -> list[str]:
        """The file's first lines, comments and empty lines included, up to the end of `sample`."""
        lines = self._without_header(1, self._first_lines)
        # The search is bounded, in case the file is nearly all comments.
        content_indexes = [
            index
            for index, line in enumerate(lines[: 20 * SAMPLE_SIZE])
            if not is_boilerplate(line)
        ]
        if len(content_indexes) > SAMPLE_SIZE:
            return lines[: content_indexes[SAMPLE_SIZE]]
        return lines

    @cached_property
    def _first_lines(self) -> list[str]:
        """The lines in `start`, without the last one if that may be incomplete."""
        lines = _as_text([self.start]).read().split("\n")
        return lines if len(self.start) < _START_BYTES else lines[:-1] or lines

    @cached_property
    def _header_line(self) -> int:
        """The line number of a numeric header such as `100 4` above the boards, or 0 if none."""
        numbered = enumerate(self._first_lines, 1)
        match [*islice((each for each in numbered if not is_boilerplate(each[1])), 2)]:
            case [(number, first), (_, second)] if is_header(first, second):
                return number
        return 0

    def _without_header(self, first: int, lines: list[str]) -> list[str]:
        """Turn the numeric header into a comment, if it is among these lines.

        `first` is the line number of `lines[0]`.
        """
        if 0 <= (index := self._header_line - first) < len(lines):
            return [*lines[:index], f"# {lines[index]}", *lines[index + 1 :]]
        return lines

    @cached_property
    def sample(self) -> list[str]:
        """The file's first lines that are not comments, empty lines or other boilerplate.

        Readers decide by the majority of these lines, so one damaged line does not mislead them.
        """
        return [line for line in self.head if not is_boilerplate(line)][:SAMPLE_SIZE]

    def chunks(self, limit: int = MAX_LINE_LENGTH) -> Iterator[NumberedLines]:
        """Yield the file's lines in chunks, so that a reader can handle many lines in one step.

        A line of more than `limit` characters is replaced, and its error is put in `too_long`.
        """
        text, number = _as_text(self.buffers), 1
        while chunk := text.read(BUFFER_BYTES):
            *lines, last = chunk.split("\n")
            last += text.readline(limit + 1 - len(last))
            if last.endswith("\n") or (0 < len(last) <= limit and not self.read_error):
                lines.append(last.removesuffix("\n"))
            elif len(last) > limit:
                error = MalformedJob(
                    f"line {number + len(lines)} is longer than {limit:,} characters"
                )
                # Skip the rest of the line, or give up if it runs on for MAX_JOB_BYTES.
                remainders = (
                    text.readline(BUFFER_BYTES) for _ in range(MAX_JOB_BYTES // BUFFER_BYTES)
                )
                if all(remainder and not remainder.endswith("\n") for remainder in remainders):
                    self.read_error, text = error, _as_text([])
                else:
                    self.too_long[number + len(lines)] = error
                    lines.append(_LONG_LINE_PLACEHOLDER)
            if lines:
                yield NumberedLines(
                    range(number, number + len(lines)), self._without_header(number, lines)
                )
            number += len(lines)

    def lines(self, limit: int = MAX_LINE_LENGTH) -> Iterator[tuple[int, str]]:
        """Yield each line with its number, counting from 1."""
        return (line for chunk in self.chunks(limit) for line in zip(*chunk, strict=True))

    def text(self, max_length: int) -> str:
        """Return the file as text, up to `max_length` characters."""
        return _as_text(self.buffers).read(max_length)

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """Provide a path to the file, for a library that needs to seek.

        Input that is not a plain file, such as a pipe, is first copied to a temporary file.
        """
        if self._path:
            yield self._path
            return
        with TemporaryDirectory() as folder:
            with (path := Path(folder, "copy")).open("wb") as file:
                file.writelines(self.buffers)
            yield path

    def _until_error(self, buffers: Iterable[bytes]) -> Iterator[bytes]:
        """Yield the buffers until reading fails, and store the error in `read_error`."""
        try:
            yield from buffers
        except MalformedJob as error:
            self.read_error = error
        except EOFError:
            self.read_error = MalformedJob("the gzip data is truncated: fetch or compress it again")
        except (gzip.BadGzipFile, zlib.error) as error:
            self.read_error = MalformedJob(f"bad gzip data: {error}")
        except OSError as error:
            self.read_error = unreadable(error)


class Stream(io.RawIOBase):
    """A readable file object over an iterable of byte buffers."""

    def __init__(self, buffers: Iterable[bytes]) -> None:
        self._buffers, self._current = filter(None, buffers), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (count := self._current.readinto(buffer)):
            self._current = io.BytesIO(next(self._buffers, b""))
        return count or self._current.readinto(buffer)


def look_ahead(buffers: Iterator[bytes], length: int) -> tuple[bytes, Iterator[bytes]]:
    """Read at least `length` bytes, if there are that many, without consuming them.

    Returns those bytes, and an iterator over all the buffers from the beginning.
    """
    start = bytearray()
    while len(start) < length and (next_buffer := next(buffers, None)) is not None:
        start += next_buffer
    return bytes(start), chain([bytes(start)], buffers)


def unreadable(error: OSError) -> MalformedJob:
    """Return the error to show for a file that the operating system cannot read."""
    if isinstance(error, IsADirectoryError):
        return MalformedJob("is a directory: name the files in it")
    return MalformedJob(f"cannot be read: {(error.strerror or str(error)).lower()}")


def _as_text(buffers: Iterable[bytes]) -> io.TextIOWrapper:
    """Decode buffers as UTF-8, dropping a byte order mark and replacing invalid bytes."""
    return io.TextIOWrapper(io.BufferedReader(Stream(buffers)), "utf-8-sig", "replace")
