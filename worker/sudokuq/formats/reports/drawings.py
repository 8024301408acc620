"""Reports to look at: one board as SVG, or many as an HTML page that needs no other file."""

from collections import Counter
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
from sudokuq.presentation.verdicts import count_row, summary

ONE_BOARD = "--output: an .svg file holds one board; for more, write an .html file"


class SvgReport(Report):
    _svg = '<svg xmlns="http://www.w3.org/2000/svg"/>'
    _has_board = False

    def add(self, entry: ReportRow) -> None:
        row, case = entry.row, entry.case()
        if isinstance(row, ErrorRow):
            if not self._has_board:
                self._svg = _in_place_of_a_board(row.error.message)
        elif self._has_board:
            raise MalformedJob(ONE_BOARD)
        else:
            self._has_board = True
            not_kept = "The job kept no board: submit it with --include job."
            self._svg = draw_case(case, row, row.ref) if case else _in_place_of_a_board(not_kept)

    def finish(self) -> None:
        self.file.write(f"{self._svg}\n".encode())


class _Section:
    """The first boards of a kind: as many as a browser opens with ease."""

    _MOST_BYTES = 8 * 2**20

    def __init__(self, title: str, most: int) -> None:
        self._title, self._most = title, most
        self._cards: list[str] = []
        self._boards = self._bytes = 0

    def add(self, entry: ReportRow) -> None:
        self._boards += 1
        if self._boards <= self._most and self._bytes < self._MOST_BYTES:
            self._cards.append(_card(entry))
            self._bytes += len(self._cards[-1])

    def __str__(self) -> str:
        if not self._cards:
            return ""
        rest = self._boards - len(self._cards)
        more = f"<p>And {rest:,} more: a .csv file lists them all.</p>" if rest else ""
        return f"<h2>{self._title}</h2><section>{''.join(self._cards)}</section>{more}"


class HtmlReport(Report):
    def __init__(self, file: BinaryIO, include: Sequence[str]) -> None:
        super().__init__(file, include)
        self._counts = Counter[str]()
        self._faults = _Section("Not judged", 100)
        self._problems, self._others = _Section("Problems", 1_000), _Section("No problem", 100)

    def add(self, entry: ReportRow) -> None:
        if _is_no_board(entry):
            self._faults.add(entry)
        else:
            self._counts.update(count_row(entry.row))
            (self._problems if entry.row.is_problem else self._others).add(entry)

    def finish(self) -> None:
        page = Template(files(__package__).joinpath("report.html").read_text("utf-8"))
        sections = f"{self._faults}{self._problems}{self._others}"
        self.file.write(page.substitute(summary=summary(self._counts), sections=sections).encode())


def _is_no_board(entry: ReportRow) -> bool:
    """The fault of a whole file or job."""
    has_place = entry.line is not None or entry.extra.get("index") is not None
    return isinstance(entry.row, ErrorRow) and not has_place


def _card(entry: ReportRow) -> str:
    row, case = entry.row, entry.case()
    svg = draw_row(row, case) or ""
    headline, sentences = caption(row, case)
    source = entry.extra.get("file") or entry.extra.get("id")
    place = f"line {entry.line}" if entry.line else f"board {row.index + 1}"
    where = " · ".join(str(part) for part in (source, place) if part)
    if _is_no_board(entry):
        place, where = str(source or ""), ""
    return (
        f"<article><h3>{_text(row.ref or place)}</h3><small>{_text(where)}</small>{svg}"
        f"<p><strong>{headline}</strong></p>"
        f"{''.join(f'<p>{_text(sentence)}</p>' for sentence in sentences)}</article>\n"
    )


def _in_place_of_a_board(reason: str) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{20 + 9 * len(reason)}" height="40">'
        f'<text x="10" y="25" font-family="sans-serif" font-size="14">{_text(reason)}</text></svg>'
    )


def _text(text: str) -> str:
    return escape(printable(text))
