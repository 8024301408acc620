"""Write rows as JSON Lines, for `--json` and for `.jsonl` reports."""

from collections.abc import Mapping

from pydantic_core import to_json

from sudokuq.formats.reports.base import Report, ReportRow
from sudokuq.models import Row
from sudokuq.presentation.text import UNSAFE, printable


class JsonLinesReport(Report):
    def add(self, report_row: ReportRow) -> None:
        self.file.write(
            f"{json_line(report_row.row, report_row.line, report_row.extra)}\n".encode()
        )

    def finish(self) -> None:
        """Do nothing, since every line was written when it was added."""


def json_line(row: Row, line: int | None, extra: Mapping[str, object]) -> str:
    """Return the row and `extra` as one JSON object, with no line ending.

    Control characters are escaped, so the text is safe to print on a terminal.
    """
    # `line` and `ref` are named first so that they come first in the object.
    fields = {"line": None, "ref": None, **vars(row), **(row.model_extra or {})}
    fields["line"] = line
    del fields["index"]  # Where a position in a batch matters, `extra` has it.
    try:
        text = to_json(fields | dict(extra)).decode()
    except ValueError:
        # A file's name need not be valid Unicode.
        names = {key: printable(value) for key, value in extra.items() if isinstance(value, str)}
        text = to_json({**fields, **extra, **names}).decode()
    # JSON escapes all ASCII control characters but DEL, so most lines need no more work.
    if text.isascii() and "\x7f" not in text:
        return text
    return UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
