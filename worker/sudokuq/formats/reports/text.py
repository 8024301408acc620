"""Rows as lines of JSON that are safe for a terminal."""

from collections.abc import Mapping

from pydantic_core import to_json

from sudokuq.formats.reports.base import Report, ReportRow
from sudokuq.models import Row
from sudokuq.presentation.text import UNSAFE, printable


class JsonLines(Report):
    def add(self, entry: ReportRow) -> None:
        self.file.write(f"{json_line(entry.row, entry.line, entry.extra)}\n".encode())

    def finish(self) -> None:
        """Each line is whole as it is."""


def json_line(row: Row, line: int | None, extra: Mapping[str, object]) -> str:
    """The row as one JSON object, with no line end."""
    fields = {"line": None, "ref": None, **vars(row), **(row.model_extra or {})}
    fields["line"] = line
    del fields["index"]
    try:
        text = to_json(fields | dict(extra)).decode()
    except ValueError:
        # A file's name need not be valid Unicode.
        names = {key: printable(value) for key, value in extra.items() if isinstance(value, str)}
        text = to_json({**fields, **extra, **names}).decode()
    if text.isascii() and "\x7f" not in text:
        return text
    return UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
