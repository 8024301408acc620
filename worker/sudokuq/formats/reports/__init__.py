"""Write verdicts to a file: rows for programs and spreadsheets, or drawings for people."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from sudokuq.errors import MalformedJob
from sudokuq.formats.binary import requiring_tables_extra
from sudokuq.formats.reports.base import Report, write_error_for
from sudokuq.formats.reports.cells import COLUMNS
from sudokuq.formats.reports.drawings import SVG_HOLDS_ONE_BOARD, HtmlReport, SvgReport
from sudokuq.formats.reports.tables import CsvReport, ParquetReport, WorkbookReport
from sudokuq.formats.reports.text import JsonLinesReport
from sudokuq.models import VerdictRow
from sudokuq.models.answers import INCLUDES

__all__ = ["REPORT_TYPES", "Report", "kept_name", "open_report"]

REPORT_TYPES: dict[str, type[Report]] = {
    ".svg": SvgReport,
    ".html": HtmlReport,
    ".parquet": ParquetReport,
    ".xlsx": WorkbookReport,
    ".csv": CsvReport,
    ".jsonl": JsonLinesReport,
}
# The columns and JSON keys that a report may write itself.
_RESERVED_NAMES = {*COLUMNS, *VerdictRow.model_fields, *INCLUDES, "unanswered", "file", "id"}


def open_report(path: Path, include: Sequence[str] = (), has_many: bool = False) -> Report:
    """Create a report in the format of the path's extension. Use it as a context manager.

    `include` names the extra answers, such as `hint`, that get a column in a table. `has_many` says
    that there will be more than one board, which an SVG file cannot hold.
    """
    suffix = path.suffix.lower()
    if not (report_type := REPORT_TYPES.get(suffix)):
        *others, last = REPORT_TYPES
        raise MalformedJob(f"--output needs a file name that ends in {', '.join(others)} or {last}")
    if has_many and report_type is SvgReport:
        raise MalformedJob(SVG_HOLDS_ONE_BOARD)
    with requiring_tables_extra(f"writing {suffix}"):
        for library in report_type.libraries:
            import_module(library)
    try:
        return report_type(path.open("wb"), include)
    except OSError as error:
        raise write_error_for(error) from None


def kept_name(column: str) -> str:
    """Return the name that a column of --keep gets in a report.

    A name that the report uses itself gets a prefix: `line` becomes `input_line`.
    """
    return f"input_{column}" if column.lower() in _RESERVED_NAMES else column
