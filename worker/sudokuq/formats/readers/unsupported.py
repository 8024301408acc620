"""Refuse a file in a format that sudokuq does not read, and say what to save it as instead."""

import re
from collections.abc import Sequence

from sudokuq.errors import MalformedJob
from sudokuq.formats.encoding import NOT_UTF8
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.source import Source

_AS_SHEET = "save it as .xlsx or CSV"
_AS_TEXT = "save the boards as plain text or CSV"
_ARCHIVE = "it is an archive: unpack it, and give the files in it; only gzip is read directly"
_PICTURE = "sudokuq does not read pictures, so type the boards as text"

# A pattern for the magic bytes of each format, and the error message for that format.
_SIGNATURES = {
    rb"\s*%PDF-": f"it is a PDF file: {_AS_TEXT}",
    rb"\x89PNG": f"it is a PNG image: {_PICTURE}",
    rb"\xff\xd8\xff": f"it is a JPEG image: {_PICTURE}",
    rb"GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|....ftyp": f"it is an image: {_PICTURE}",
    rb"\xd0\xcf\x11\xe0": f"it is an .xls or .doc file, or has a password: {_AS_SHEET}",
    rb"\{\\rtf|%!PS": f"it is a formatted document: {_AS_TEXT}",
    rb"SQLite format 3\0": "it is an SQLite database: export its table as CSV",
    # bzip2, xz, Zstandard, 7-Zip, RAR and tar.
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!|.{257}ustar": _ARCHIVE,
    # The byte order marks of UTF-16.
    rb"\xff\xfe|\xfe\xff": NOT_UTF8,
}
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|svg|table)\b", re.IGNORECASE)
# The control characters that text does not use: all but white space, Ctrl-Z and Escape.
_CONTROLS = bytes([*range(9), *range(14, 26), *range(28, 32)])
_BYTES_TO_INSPECT = 4096


def refuse_binary(source: Source, _: ReadOptions) -> None:
    """Raise MalformedJob if the file has known magic bytes, or is otherwise not text."""
    for signature, problem in _SIGNATURES.items():
        if re.match(signature, source.start, re.DOTALL):
            raise MalformedJob(problem)
    # A tenth of random bytes are control characters, so over 2% means a binary file. A few are
    # tolerated, since a stray one damages only its own line.
    start = source.start[:_BYTES_TO_INSPECT]
    controls = len(start) - len(start.translate(None, _CONTROLS))
    if "\0" in source.head[0] or controls > 3 + len(start) // 50:
        raise MalformedJob(f"it is a binary file of no known form, or {NOT_UTF8}")


def refuse_markup(source: Source, _: ReadOptions) -> None:
    """Raise MalformedJob if the file is HTML or XML. OpenSudoku's XML is recognised earlier."""
    if source.sample and _MARKUP.match(source.sample[0]):
        raise MalformedJob(f"it is HTML, or XML other than OpenSudoku's: {_AS_TEXT}")


def refuse_other_zip(names: Sequence[str]) -> None:
    """Raise MalformedJob unless the `names` of a zip archive's files show an .xlsx workbook."""
    if "mimetype" in names or "xl/workbook.bin" in names:
        raise MalformedJob(f"it is an .ods or .xlsb file, or another document: {_AS_SHEET}")
    if "word/document.xml" in names:
        raise MalformedJob(f"it is a Word document: {_AS_TEXT}")
    if not any(name.startswith("xl/") for name in names):
        raise MalformedJob(_ARCHIVE)
