"""Add up how many answers are solved, and their scores, in the groups of --by."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import isnan, nan, sqrt
from statistics import NormalDist

from pydantic import Field

from sudokuq.models import ErrorRow, Results, Row
from sudokuq.models.answers import LEVELS, share_of_score
from sudokuq.presentation.text import printable
from sudokuq.schema import Reply

_Z = NormalDist().inv_cdf(0.975)  # For an interval of 95%.
_NUMBER = re.compile(r"-?\d{1,15}(\.\d+)?")


class Grade(Reply):
    """The totals for one group of boards."""

    by: str = Field(description="What the boards are grouped by")
    value: str | None = Field(description="The group's name. Null for boards that have none")
    boards: int
    solved: int
    solved_rate: float
    solved_interval: tuple[float, float] = Field(description="Wilson's 95% interval for the rate")
    mean_score: float | None = Field(description="Over the boards that have a score")
    unreadable: int = Field(description="Malformed boards, which count as not solved")


@dataclass
class _Totals:
    boards: int = 0
    solved: int = 0
    unreadable: int = 0
    scored: int = 0
    score: float = 0.0

    def add(self, is_solved: bool, is_unreadable: bool, score: float) -> None:
        self.boards += 1
        self.solved += is_solved
        self.unreadable += is_unreadable
        if not isnan(score):
            self.scored, self.score = self.scored + 1, self.score + score

    def grade(self, by: str, value: str | None) -> Grade:
        return Grade(
            by=by,
            value=value,
            boards=self.boards,
            solved=self.solved,
            solved_rate=self.solved / self.boards,
            solved_interval=_wilson_interval(self.solved, self.boards),
            mean_score=self.score / self.scored if self.scored else None,
            unreadable=self.unreadable,
        )


class Grades:
    """The totals for each value of `by`, and for all boards together."""

    def __init__(self, by: str) -> None:
        self._by = by
        self._groups, self._all = defaultdict[str, _Totals](_Totals), _Totals()

    def add_results(self, results: Results, groups: Iterable[str]) -> None:
        """Add rows, given the name of each one's group."""
        scores = [nan] * len(results) if (shares := results.score) is None else shares.tolist()
        rows = zip(results.solved.tolist(), results.malformed.tolist(), scores, strict=True)
        for group, outcome in zip(groups, rows, strict=True):
            self._add(group, *outcome)

    def add_row(self, row: Row, group: str, is_scored: bool) -> None:
        """Add one row, with the score that `Results.score` would give it."""
        if isinstance(row, ErrorRow):
            is_unreadable = row.error.is_refusal
            self._add(group, False, is_unreadable, 0 if is_scored and is_unreadable else nan)
        elif is_scored and any(conflict.rule == "given" for conflict in row.conflicts):
            self._add(group, False, False, 0)
        else:
            score = share_of_score(dict(row.score)) if row.score else nan
            self._add(group, row.solved, False, score)

    def grades(self) -> list[Grade]:
        """Return each group's grade: levels from the easiest, numbers by value, then by name."""
        names = sorted(self._groups, key=_order)
        return [self._groups[name].grade(self._by, name or None) for name in names]

    def table(self) -> list[list[str]]:
        """Return the cells of a table: a header, a row for each group, and one for all."""
        header = [self._by, "boards", "solved", "95% interval", "mean score", "unreadable"]
        total = [self._all.grade(self._by, "all")] if len(self._groups) > 1 else []
        return [[*map(printable, row)] for row in (header, *map(_cells, self.grades() + total))]

    def lines(self) -> Iterator[str]:
        """Yield the table as aligned lines of text."""
        table = self.table()
        first_width, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
        for name, *cells in table:
            yield "  ".join([name.ljust(first_width), *map(str.rjust, cells, widths)])

    def _add(self, group: str, is_solved: bool, is_unreadable: bool, score: float) -> None:
        self._groups[group].add(is_solved, is_unreadable, score)
        self._all.add(is_solved, is_unreadable, score)


def _wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """Return Wilson's score interval, which stays sensible for few trials and at 0% or 100%."""
    centre = (successes + _Z**2 / 2) / (trials + _Z**2)
    spread = _Z * sqrt(successes * (trials - successes) / trials + _Z**2 / 4) / (trials + _Z**2)
    return centre - spread if successes else 0.0, centre + spread if successes < trials else 1.0


def _order(name: str) -> tuple[int, float, str]:
    if name in LEVELS:
        return 0, LEVELS.index(name), name
    if number := _NUMBER.match(name):
        return 1, float(number[0]), name
    return 2 if name else 3, 0, name


def _cells(grade: Grade) -> list[str]:
    low, high = grade.solved_interval
    return [
        grade.value or "(none)",
        f"{grade.boards:,}",
        f"{grade.solved:,} ({grade.solved_rate:.1%})",
        f"{low:.1%} to {high:.1%}",
        "-" if grade.mean_score is None else f"{grade.mean_score:.3f}",
        f"{grade.unreadable:,}",
    ]
