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
from sudokuq.formats.binary import MAX_GROWTH, MAX_UNPACKED, check_growth
from sudokuq.formats.fpuzzles import LINK
from sudokuq.formats.marks import Marks, starts_json
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.source import BUFFER_BYTES, Source, Stream, look_ahead, unreadable

_NO_FILE = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG)
_FILE_NAME = re.compile(r"(.{0,60}|.*/.*)\.[A-Za-z]{2}[A-Za-z0-9]{0,5}")


@contextmanager
def open_source(name: str, options: ReadOptions) -> Iterator[Source]:
    """A fault in its bytes is raised on leaving."""
    with ExitStack() as stack:
        path, file = Path(name), None
        try:
            stream = _standard_input() if name == "-" else stack.enter_context(open(name, "rb"))  # noqa: PTH123 (a Path of "" is ".")
            file = path if name != "-" and path.is_file() else None
            first, pieces = look_ahead(_pieces(stream), 1)
        except OSError as error:
            if error.errno not in _NO_FILE:
                raise unreadable(error) from None
            first, pieces = b"", iter([_literal(name, Marks(options)).encode(errors="replace")])
        if name.lower().endswith(".gz") or first.startswith(b"\x1f"):
            source = Source(_unzipped(pieces), Path(path.stem).suffix.lower())
        else:
            source = Source(pieces, path.suffix.lower(), file)
        try:
            yield source
        except MalformedJob as error:
            # What a reader makes of a file that broke off is only a symptom.
            raise source.fault or error from None
        if source.fault:
            raise source.fault


def _standard_input() -> io.BufferedReader:
    if sys.stdin is None:
        raise MalformedJob("standard input is closed")
    return cast(io.BufferedReader, sys.stdin.buffer)


def _pieces(stream: io.BufferedIOBase) -> Iterator[bytes]:
    return iter(partial(stream.read1, BUFFER_BYTES), b"")


def _unzipped(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """The start is unpacked once just to measure it, so that a bomb gives no rows first."""
    start, pieces = look_ahead(pieces, MAX_UNPACKED // MAX_GROWTH)
    with suppress(EOFError, OSError, zlib.error), gzip.open(io.BytesIO(start)) as trial:
        while trial.read(2**20):
            check_growth(len(start), trial.tell())
    yield from _pieces(gzip.open(Stream(pieces)))  # noqa: SIM115 (it holds no file)


def _literal(text: str, marks: Marks) -> str:
    is_name = _FILE_NAME.fullmatch(text) and not marks.plain_boards([text], len(text))
    is_board = starts_json(text) or "\n" in text or marks.resembles_board(text)
    if not LINK.fullmatch(text) and (is_name or not is_board):
        raise MalformedJob(f"no such file: {text}")
    # As in a job, spaces within a board count for nothing, wherever they fall.
    squeezed = text.replace(" ", "")
    is_plain = len(squeezed) in SIZE_OF_LENGTH and marks.plain_boards([squeezed], len(squeezed))
    return squeezed if is_plain else text
