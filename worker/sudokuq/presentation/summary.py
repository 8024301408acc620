"""The summary of many boards, which the commands, the reports and the page share."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.board import cell_name
from sudokuq.models import JobStatus, Results, Row
from sudokuq.models.answers import LEVELS
from sudokuq.presentation import verdicts
from sudokuq.presentation.text import join_names, plural, printable

_MAX_DUPLICATES_LISTED = 100
_MAX_PLACES_LISTED = 20  # For one duplicated puzzle, and of the puzzles with no solution.
# The answers for which the boards that have any are counted.
_COUNTED = {"mistakes": "mistakes", "wrong_marks": "wrong marks", "redundant": "redundant givens"}
# What each answer that can find a problem, or that grades, is called in the list of checks.
_CHECKS = {"mistakes": "mistakes", "canonical": "duplicates", "difficulty": "difficulty"}
# How the ref of a batch ends, if its file was uploaded as several.
_PART = re.compile(r" \(part (\d+) of (\d{1,5})\)$")

Locate = Callable[[int], str]  # Says where the row at a position came from, such as "line 7".


class Summary:
    """Adds up verdicts and their answers, and finds the puzzles that occur more than once.

    `counts` has what `verdicts.count_row` gives, and the "problems", which include duplicates.
    """

    def __init__(self) -> None:
        self.counts = Counter[str]()
        self.answers = Counter[str]()  # The boards of each level, with mistakes, and so on.
        self.unjudged = self.unreadable_files = self.unknown_jobs = 0
        self._parts_to_come: dict[str, int] = {}  # For each file, by the ID of its first batch.
        self._asked: set[str] = set()
        self._unsolvable: list[str] = []
        # By canonical form: where a puzzle was first seen, and where it was seen again.
        self._first_seen: dict[str, str] = {}
        self._duplicates: dict[str, list[str]] = defaultdict(list)

    def add_job(self, status: JobStatus) -> None:
        """Note the boards that a job has not judged, and whether its file has other parts."""
        if progress := status.progress:
            self.unjudged += progress.total - progress.done
        elif not (status.result or status.error):
            self.unjudged += 1
        if part := _PART.search(status.ref or ""):
            file = status.id.removesuffix(f".{part[1]}")
            self._parts_to_come[file] = self._parts_to_come.get(file, int(part[2])) - 1

    def add_results(self, results: Results, locate: Locate) -> dict[int, str]:
        """Add rows. Return, by its position, where each duplicate's puzzle was first seen."""
        duplicates = self._add_answers(results.included if results.answers else {}, locate)
        problems = {*results.problems(), *duplicates}
        self.counts.update(results.tally(), problems=len(problems))
        return duplicates

    def add_row(self, row: Row, place: str) -> str | None:
        """Add one row. If it is a duplicate, return where its puzzle was first seen."""
        answers = row.model_dump(include={*(row.model_extra or ())} - {"job", "steps"})
        included = {name: [answer] for name, answer in answers.items()}
        first = self._add_answers(included, lambda _: place).get(0)
        self.counts.update(verdicts.count_row(row), problems=row.is_problem or bool(first))
        return first

    def lines(self) -> Iterator[str]:
        """Yield the totals, and then a line or more for each answer that was asked for."""
        answers = self.answers
        yield verdicts.summary(self.counts)
        if levels := [f"{answers[level]:,} {level}" for level in LEVELS if answers[level]]:
            yield f"difficulty: {', '.join(levels)}"
        if answers["ungraded"]:
            yield (
                f"not graded: {plural(answers['ungraded'], 'board')}. That takes one solution, "
                "at most 16×16 cells, and no sums or constraints"
            )
        for name, what in _COUNTED.items():
            if name in answers:
                yield f"with {what}: {plural(answers[name], 'board')}"
        if answers["scored"]:
            yield (
                f"of {plural(answers['blanks'], 'blank')} in {plural(answers['scored'], 'board')}: "
                f"{answers['right']:,} right, {answers['wrong']:,} wrong"
            )
        if count := answers["unanswered"]:
            yield f"the budget ran out before some answers: {plural(count, 'board')}"
        yield from self._unsolvable
        if (unlisted := answers["culprits"] - len(self._unsolvable)) > 0:
            yield f"... and {unlisted:,} more with no solution"
        yield from self._duplicate_lines()

    @property
    def checks(self) -> list[str]:
        """The checks that ran."""
        has_counted = any(self.counts[name] for name in ("none", "one", "many", "unknown"))
        extra = [check for name, check in _CHECKS.items() if name in self._asked]
        return ["rules", *["solutions"] * has_counted, *extra]

    @property
    def gaps(self) -> list[str]:
        """What the summary does not cover, in words."""
        parts = sum(max(count, 0) for count in self._parts_to_come.values())
        gaps = [
            (self.unreadable_files, "file", "not read"),
            (self.unknown_jobs, "job", "not found"),
            (parts, "part", "of the file not included"),
            (self.unjudged, "board", "not judged"),
        ]
        return [f"{plural(count, noun)} {what}" for count, noun, what in gaps if count]

    def headline(self) -> str:
        """Return a line such as "2 problems in 30 boards (checked: rules and duplicates)"."""
        problems = plural(self.counts["problems"], "problem") if self.counts["problems"] else ""
        boards = plural(verdicts.board_count(self.counts), "board")
        checks = "only the rules" if len(self.checks) == 1 else join_names(self.checks)
        warning = f"incomplete, with {join_names(self.gaps)}: " if self.gaps else ""
        return f"{warning}{problems or 'no problems'} in {boards} (checked: {checks})"

    def _duplicate_lines(self) -> Iterator[str]:
        for form in [*self._duplicates][:_MAX_DUPLICATES_LISTED]:
            places = [self._first_seen[form], *self._duplicates[form]]
            yield f"the same puzzle: {join_names(places, _MAX_PLACES_LISTED)}"
        if (unlisted := len(self._duplicates) - _MAX_DUPLICATES_LISTED) > 0:
            yield f"... and {unlisted:,} more: a report has them all, under duplicate_of"
        if self._first_seen and not self._duplicates:
            yield "no puzzle comes twice"

    def _add_answers(self, included: Mapping[str, Sequence[Any]], locate: Locate) -> dict[int, str]:
        answers, duplicates = self.answers, {}
        self._asked.update(included)
        # A row with an error has None for `unanswered`.
        for grade, unanswered in zip(
            included.get("difficulty", ()), included.get("unanswered", ()), strict=False
        ):
            if grade:
                answers[grade["level"]] += 1
            elif unanswered is not None and "difficulty" not in unanswered:
                answers["ungraded"] += 1
        for name in included.keys() & {*_COUNTED, "unanswered"}:
            answers[name] += sum(map(bool, included[name]))
        for score in filter(None, included.get("score", ())):
            answers.update(score, scored=1)
        for position, cells in enumerate(included.get("culprits", ())):
            answers["culprits"] += cells is not None
            if cells is not None and len(self._unsolvable) < _MAX_PLACES_LISTED:
                names = [cell_name(*cell) for cell in cells] or ["its rules"]
                cause = join_names(names, _MAX_PLACES_LISTED)
                self._unsolvable.append(f"no solution: {locate(position)}, because of {cause}")
        for position, form in enumerate(included.get("canonical", ())):
            if form in self._first_seen:
                duplicates[position] = self._first_seen[form]
                self._duplicates[form].append(locate(position))
            elif form:
                self._first_seen[form] = locate(position)
        answers["duplicates"] += len(duplicates)
        return duplicates


def place_of(line: int | None, index: int, ref: str | None, source: str | None = None) -> str:
    """Return where a board is, such as `book.txt line 7 (its ref)` or `board 3`."""
    place = f"{source or ''} {f'line {line}' if line else f'board {index + 1}'}".lstrip()
    return printable(f"{place} ({ref})" if ref else place)


def own_line(lines: Sequence[int] | NDArray[np.int64], index: int) -> int | None:
    """Return a board's line, unless it shares that with a neighbour, as in compact JSON."""
    nearby = [*lines[max(index - 1, 0) : index + 2]]
    return int(lines[index]) if nearby.count(lines[index]) == 1 else None


def locate_in(results: Results, source: str | None = None) -> Locate:
    """Return a function that says where each of a stored batch's rows came from."""
    indexes, lines, refs = results.batch_indexes, results.lines, results.refs

    def locate(position: int) -> str:
        index = int(indexes[position])
        line = None if lines is None else own_line(lines, index)
        return place_of(line, index, refs[position] if refs else None, source)

    return locate
