"""Reports with drawings: one board as SVG, or many as a self-contained HTML page."""

from collections.abc import Sequence
from html import escape
from importlib.resources import files
from string import Template
from typing import BinaryIO

from sudokuq.errors import MalformedJob
from sudokuq.formats.reports.base import Report, ReportRow
from sudokuq.models import ErrorRow
from sudokuq.presentation.drawing import caption, draw_case, draw_row
from sudokuq.presentation.text import printable

SVG_HOLDS_ONE_BOARD = "--output: an .svg file holds one board; for more, write an .html file"


class SvgReport(Report):
    """The drawing of one board, or a line of text that says why there is none."""

    _svg = '<svg xmlns="http://www.w3.org/2000/svg"/>'
    _has_board = False

    def add(self, report_row: ReportRow) -> None:
        row, case = report_row.row, report_row.case()
        if isinstance(row, ErrorRow):
            if not self._has_board:
                self._svg = _message_svg(row.error.message)
        elif self._has_board:
            raise MalformedJob(SVG_HOLDS_ONE_BOARD)
        else:
            self._has_board = True
            not_kept = "The job kept no board: submit it with --include job."
            self._svg = draw_case(case, row, row.ref) if case else _message_svg(not_kept)

    def finish(self) -> None:
        self.file.write(f"{self._svg}\n".encode())


class _CardGroup:
    """A heading on the page, and a card for each of the first boards under it.

    Later boards are only counted, so that a browser can still open the page easily.
    """

    _MAX_BYTES = 8 * 2**20

    def __init__(self, title: str, max_cards: int) -> None:
        self._title, self._max_cards = title, max_cards
        self._cards: list[str] = []
        self._boards = self._bytes = 0

    def add(self, report_row: ReportRow) -> None:
        self._boards += 1
        if self._boards <= self._max_cards and self._bytes < self._MAX_BYTES:
            self._cards.append(_card(report_row))
            self._bytes += len(self._cards[-1])

    def __str__(self) -> str:
        if not self._cards:
            return ""
        not_shown = self._boards - len(self._cards)
        more = f"<p>And {not_shown:,} more: a .csv file lists them all.</p>" if not_shown else ""
        return f"<h2>{self._title}</h2><section>{''.join(self._cards)}</section>{more}"


class HtmlReport(Report):
    """A page with a summary, then the errors, the boards with problems, and the other boards."""

    def __init__(self, file: BinaryIO, include: Sequence[str]) -> None:
        super().__init__(file, include)
        self._errors = _CardGroup("Not judged", 1_000)
        self._problems, self._others = _CardGroup("Problems", 1_000), _CardGroup("No problem", 100)

    def add(self, report_row: ReportRow) -> None:
        if isinstance(report_row.row, ErrorRow):
            self._errors.add(report_row)
        else:
            is_problem = report_row.row.is_problem or report_row.extra.get("duplicate_of")
            (self._problems if is_problem else self._others).add(report_row)

    def finish(self) -> None:
        page = Template(files(__package__).joinpath("report.html").read_text("utf-8"))
        table = _table(self.grades.table()) if self.grades else ""
        details = "".join(f"<li>{_escaped(line)}</li>" for line in self.summary.lines())
        headline = self.summary.headline().capitalize()
        sections = f"<ul>{details}</ul>{table}{self._errors}{self._problems}{self._others}"
        self.file.write(page.substitute(summary=headline, sections=sections).encode())


def _table(rows: list[list[str]]) -> str:
    """Return the HTML for a table whose first row and first column are headings."""
    head = "".join(f'<th scope="col">{escape(name)}</th>' for name in rows[0])
    body = "".join(
        f'<tr><th scope="row">{escape(name)}</th><td>{"</td><td>".join(cells)}</td></tr>'
        for name, *cells in rows[1:]
    )
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _is_file_or_job_error(report_row: ReportRow) -> bool:
    """Return whether the row is an error about a whole file or job, and not about one board."""
    has_place = report_row.line is not None or report_row.extra.get("index") is not None
    return isinstance(report_row.row, ErrorRow) and not has_place


def _card(report_row: ReportRow) -> str:
    """Return the HTML for one row: a title, the board's place, its drawing and its verdict."""
    row, case = report_row.row, report_row.case()
    svg = draw_row(row, case) or ""
    headline, sentences = caption(row, case)
    if first_place := report_row.extra.get("duplicate_of"):
        sentences.insert(0, f"This is the same puzzle as {first_place}.")
    source = report_row.extra.get("file") or report_row.extra.get("id")
    # With more boards than lines, as in compact JSON, a line does not tell them apart.
    has_own_line = (report_row.line or 0) > row.index
    place = f"line {report_row.line}" if has_own_line else f"board {row.index + 1}"
    where = " · ".join(str(part) for part in (source, place) if part)
    if _is_file_or_job_error(report_row):
        place, where = str(source or ""), ""
    return (
        f"<article><h3>{_escaped(row.ref or place)}</h3><small>{_escaped(where)}</small>{svg}"
        f"<p><strong>{headline}</strong></p>"
        f"{''.join(f'<p>{_escaped(sentence)}</p>' for sentence in sentences)}</article>\n"
    )


def _message_svg(reason: str) -> str:
    """Return an SVG image of one line of text, which is given 9 pixels for each character."""
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{20 + 9 * len(reason)}" height="40">'
        '<text x="10" y="25" font-family="sans-serif" font-size="14">'
        f"{_escaped(reason)}</text></svg>"
    )


def _escaped(text: str) -> str:
    """Escape text for HTML or SVG, with its control characters spelt out."""
    return escape(printable(text))
