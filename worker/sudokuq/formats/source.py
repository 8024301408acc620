"""Turn a FILE argument into text, a piece at a time and without seeking."""

import codecs
import errno
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple, cast

from sudokuq.core.board import SIZE_OF_LENGTH
from sudokuq.errors import MalformedJob
from sudokuq.formats.fpuzzles import LINK
from sudokuq.formats.marks import Marks, starts_json
from sudokuq.formats.options import ReadOptions

MAX_LINE = 65_536
_HEAD = 65_536
_PIECE = 32_768
_GZIP_START = b"\x1f"
_NO_FILE = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG)
_FILE_NAME = re.compile(r"(.{0,60}|.*/.*)\.[A-Za-z]{2}[A-Za-z0-9]{0,4}")
_NOT_TEXT = (
    "line {} is not UTF-8 text, so it and the rest were not read: if the file is in another "
    'encoding, a workbook or other binary, save it as UTF-8 text (in Excel, "CSV UTF-8")'
)


class Page(NamedTuple):
    """Some whole lines, and the number of each."""

    numbers: Sequence[int]
    lines: list[str]


class Text:
    """A stream of text whose start, `head`, can be looked at first.

    A fault ends the stream early and waits in `fault`, so a reader finishes what it holds.
    """

    def __init__(self, stream: io.BufferedIOBase, suffix: str = "") -> None:
        self.suffix = suffix
        self.fault: MalformedJob | None = None
        self.head = ""
        self._rest = self._decode(stream)
        while len(self.head) < _HEAD and (piece := next(self._rest, None)) is not None:
            self.head += piece
        if "\0" in self.head.partition("\n")[0]:
            raise MalformedJob(_NOT_TEXT.format(1))

    def head_lines(self) -> list[str]:
        lines = self.head.split("\n")
        return lines if len(self.head) < _HEAD else lines[:-1] or lines

    def pages(self, limit: int = MAX_LINE) -> Iterator[Page]:
        """Every line from the first, as long as none has more than `limit` characters."""
        number, length = 1, 0
        unfinished: list[str] = []
        for piece in chain([self.head], self._rest):
            *lines, tail = piece.split("\n")
            if lines:
                lines[0] = "".join([*unfinished, lines[0]])
                unfinished, length = [], 0
            unfinished.append(tail)
            length += len(tail)
            too_long = length > limit
            if lines and len(lines[0]) + len(piece) > limit and max(map(len, lines)) > limit:
                too_long = True
                del lines[next(at for at, line in enumerate(lines) if len(line) > limit) :]
            if lines:
                yield Page(range(number, number + len(lines)), lines)
                number += len(lines)
            if too_long:
                self.fault = MalformedJob(f"line {number} is longer than {limit:,} characters")
                return
        if length and not self.fault:
            yield Page([number], ["".join(unfinished)])

    def lines(self, limit: int = MAX_LINE) -> Iterator[tuple[int, str]]:
        for page in self.pages(limit):
            yield from zip(*page, strict=True)

    def whole(self, limit: int) -> str | None:
        """All of the text, or None if it has more than `limit` characters."""
        pieces, length = [], 0
        for piece in chain([self.head], self._rest):
            pieces.append(piece)
            if (length := length + len(piece)) > limit:
                return None
        return "".join(pieces)

    def _decode(self, stream: io.BufferedIOBase) -> Iterator[str]:
        decoder = codecs.getincrementaldecoder("utf-8-sig")()
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        last, line = "", 1
        try:
            while data := stream.read1(_PIECE):
                piece = newlines.decode(decoder.decode(data))
                line += piece.count("\n")
                yield piece
            last = decoder.decode(b"", final=True)
        except UnicodeDecodeError as error:
            last = newlines.decode(error.object[: error.start].decode(), final=True)
            self.fault = MalformedJob(_NOT_TEXT.format(line + last.count("\n")))
        except EOFError:
            self.fault = MalformedJob("the gzip data is truncated: fetch or compress it again")
        except (gzip.BadGzipFile, zlib.error) as error:
            self.fault = MalformedJob(f"bad gzip data: {error}")
        except OSError as error:
            self.fault = _unreadable(error)
        yield newlines.decode(last, final=True)


@contextmanager
def open_text(source: str, options: ReadOptions) -> Iterator[Text]:
    """Open a FILE argument. A fault in its text is raised on leaving."""
    with ExitStack() as stack:
        name = source.lower()
        stream = _open(source, options, stack)
        if name.endswith(".gz") or stream.peek(1).startswith(_GZIP_START):
            text = Text(stack.enter_context(gzip.open(stream)), Path(name).with_suffix("").suffix)
        else:
            text = Text(stream, Path(name).suffix)
        try:
            yield text
        except MalformedJob as error:
            # What a reader makes of text that broke off is only a symptom.
            raise text.fault or error from None
        if text.fault:
            raise text.fault


def _open(source: str, options: ReadOptions, stack: ExitStack) -> io.BufferedReader:
    if source == "-":
        if sys.stdin is None:
            raise MalformedJob("standard input is closed")
        stream: io.BufferedReader = io.BufferedReader(cast(io.RawIOBase, sys.stdin.buffer))
        stack.callback(stream.detach)
        return stream
    try:
        return stack.enter_context(open(source, "rb"))  # noqa: PTH123 (a Path of "" is ".")
    except OSError as error:
        if error.errno not in _NO_FILE:
            raise _unreadable(error) from None
    marks = Marks(options.symbols)
    if not _is_literal(source, marks):
        raise MalformedJob(f"no such file: {source}")
    # As in a job, spaces within a board count for nothing, wherever they fall.
    squeezed = source.replace(" ", "")
    if len(squeezed) in SIZE_OF_LENGTH and marks.all_plain([squeezed], len(squeezed)):
        source = squeezed
    return io.BufferedReader(io.BytesIO(source.encode(errors="replace")))


def _is_literal(source: str, marks: Marks) -> bool:
    if LINK.fullmatch(source):
        return True
    if _FILE_NAME.fullmatch(source) and not marks.all_plain([source], len(source)):
        return False
    return starts_json(source) or "\n" in source or marks.resembles_board(source)


def _unreadable(error: OSError) -> MalformedJob:
    if isinstance(error, IsADirectoryError):
        return MalformedJob("is a directory: name the files in it")
    return MalformedJob(f"cannot be read: {(error.strerror or str(error)).lower()}")
