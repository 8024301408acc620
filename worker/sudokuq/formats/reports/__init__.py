"""Write verdicts to a file: rows for programs and spreadsheets, or drawings for people."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from sudokuq.errors import MalformedJob
from sudokuq.formats.binary import needing_tables
from sudokuq.formats.reports.base import Report, unwritable
from sudokuq.formats.reports.cells import COLUMNS
from sudokuq.formats.reports.drawings import ONE_BOARD, HtmlReport, SvgReport
from sudokuq.formats.reports.tables import CsvTable, ParquetTable, WorkbookTable
from sudokuq.formats.reports.text import JsonLines
from sudokuq.models import VerdictRow
from sudokuq.models.answers import INCLUDES

__all__ = ["KINDS", "Report", "kept_name", "open_report"]

KINDS: dict[str, type[Report]] = {
    ".svg": SvgReport,
    ".html": HtmlReport,
    ".parquet": ParquetTable,
    ".xlsx": WorkbookTable,
    ".csv": CsvTable,
    ".jsonl": JsonLines,
}
_OWN_NAMES = {*COLUMNS, *VerdictRow.model_fields, *INCLUDES, "unanswered", "file", "id"}


def open_report(path: Path, include: Sequence[str] = (), has_many: bool = False) -> Report:
    """Start a file of the kind that its name says. Use the report as a context manager."""
    if not (kind := KINDS.get(suffix := path.suffix.lower())):
        *others, last = KINDS
        raise MalformedJob(f"--output needs a file name that ends in {', '.join(others)} or {last}")
    if has_many and kind is SvgReport:
        raise MalformedJob(ONE_BOARD)
    with needing_tables(f"writing {suffix}"):
        for library in kind.libraries:
            import_module(library)
    try:
        return kind(path.open("wb"), include)
    except OSError as error:
        raise unwritable(error) from None


def kept_name(column: str) -> str:
    """The name in a report of one of the input's columns."""
    return f"input_{column}" if column.lower() in _OWN_NAMES else column
