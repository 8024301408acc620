"""Open a FILE argument: a path, `-` for standard input, or a board itself. Any may be gzipped."""

import errno
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import cast

from sudokuq.core.board import SIZE_OF_LENGTH
from sudokuq.errors import MalformedJob
from sudokuq.formats.binary import (
    MAX_COMPRESSION_RATIO,
    MAX_UNPACKED_BYTES,
    check_compression_ratio,
)
from sudokuq.formats.cell_syntax import CellSyntax, starts_json
from sudokuq.formats.fpuzzles import LINK
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.source import BUFFER_BYTES, Source, Stream, look_ahead, unreadable

# With these errors the argument names no file, so it may be a board itself.
_NO_SUCH_FILE_ERRORS = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG)
# Text that looks like a file name: it is short or has a slash, and ends in an extension.
_FILE_NAME = re.compile(r"(.{0,60}|.*/.*)\.[A-Za-z]{2}[A-Za-z0-9]{0,5}")


@contextmanager
def open_source(name: str, options: ReadOptions) -> Iterator[Source]:
    """Open a FILE argument as a `Source`, decompressing it if it is gzipped.

    An error in reading the bytes, such as truncated gzip data, is raised when the `with` block
    ends, so the caller first gets the boards that came before the error.
    """
    with ExitStack() as stack:
        path, file = Path(name), None
        try:
            stream = _standard_input() if name == "-" else stack.enter_context(open(name, "rb"))  # noqa: PTH123 (a Path of "" is ".")
            file = path if name != "-" and path.is_file() else None
            first, buffers = look_ahead(_read_buffers(stream), 1)
        except OSError as error:
            if error.errno not in _NO_SUCH_FILE_ERRORS:
                raise unreadable(error) from None
            board = _inline_board(name, CellSyntax(options))
            first, buffers = b"", iter([board.encode(errors="replace")])
        # Gzip data starts with the byte 0x1f.
        if name.lower().endswith(".gz") or first.startswith(b"\x1f"):
            source = Source(_unzipped(buffers), Path(path.stem).suffix.lower())
        else:
            source = Source(buffers, path.suffix.lower(), file)
        try:
            yield source
        except MalformedJob as error:
            # If the bytes ended early, the reader's own error is only a symptom of that.
            raise source.read_error or error from None
        if source.read_error:
            raise source.read_error


def _standard_input() -> io.BufferedReader:
    if sys.stdin is None:
        raise MalformedJob("standard input is closed")
    return cast(io.BufferedReader, sys.stdin.buffer)


def _read_buffers(stream: io.BufferedIOBase) -> Iterator[bytes]:
    return iter(partial(stream.read1, BUFFER_BYTES), b"")


def _unzipped(buffers: Iterator[bytes]) -> Iterator[bytes]:
    """Decompress gzip data as a stream.

    The start is first decompressed just to measure it, so that a decompression bomb is refused
    before any of its rows are reported.
    """
    start, buffers = look_ahead(buffers, MAX_UNPACKED_BYTES // MAX_COMPRESSION_RATIO)
    with suppress(EOFError, OSError, zlib.error), gzip.open(io.BytesIO(start)) as trial:
        while trial.read(2**20):
            check_compression_ratio(len(start), trial.tell())
    yield from _read_buffers(gzip.open(Stream(buffers)))  # noqa: SIM115 (it holds no file)


def _inline_board(text: str, syntax: CellSyntax) -> str:
    """Return the text of an argument that is itself a board, JSON or a link.

    Raises MalformedJob ("no such file") if the argument looks more like a file name.
    """
    is_name = _FILE_NAME.fullmatch(text) and not syntax.plain_boards([text], len(text))
    is_board = starts_json(text) or "\n" in text or syntax.resembles_board(text)
    if not LINK.fullmatch(text) and (is_name or not is_board):
        raise MalformedJob(f"no such file: {text}")
    # Spaces inside a board are ignored wherever they fall, as they are in a job.
    without_spaces = text.replace(" ", "")
    length = len(without_spaces)
    is_plain = length in SIZE_OF_LENGTH and syntax.plain_boards([without_spaces], length)
    return without_spaces if is_plain else text
