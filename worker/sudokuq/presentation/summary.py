"""The summary of many boards, which the commands and the reports share."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sudokuq.models import Results, Row
from sudokuq.models.answers import LEVELS
from sudokuq.presentation import verdicts
from sudokuq.presentation.text import join_names, plural, printable

_MAX_DUPLICATES_LISTED = 100
_MAX_PLACES_LISTED = 20  # For one duplicated puzzle.
# The answers for which the boards that have any are counted.
_COUNTED = {"mistakes": "mistakes", "wrong_marks": "wrong marks", "redundant": "redundant givens"}

Locate = Callable[[int], str]  # Says where the row at a position came from, such as "line 7".


class Summary:
    """Adds up verdicts and their answers, and finds the puzzles that occur more than once.

    `counts` has what `verdicts.count_row` gives, and the "problems", which include duplicates.
    """

    def __init__(self) -> None:
        self.counts = Counter[str]()
        self._answers = Counter[str]()
        # By canonical form: where a puzzle was first seen, and where it was seen again.
        self._first_seen: dict[str, str] = {}
        self._duplicates: dict[str, list[str]] = defaultdict(list)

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
        answers = self._answers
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
        yield from self._duplicate_lines()

    def _duplicate_lines(self) -> Iterator[str]:
        for form in [*self._duplicates][:_MAX_DUPLICATES_LISTED]:
            places = [self._first_seen[form], *self._duplicates[form]]
            yield f"the same puzzle: {join_names(places, _MAX_PLACES_LISTED)}"
        if (unlisted := len(self._duplicates) - _MAX_DUPLICATES_LISTED) > 0:
            yield f"... and {unlisted:,} more: a report has them all, under duplicate_of"
        if self._first_seen and not self._duplicates:
            yield "no puzzle comes twice"

    def _add_answers(self, included: Mapping[str, Sequence[Any]], locate: Locate) -> dict[int, str]:
        answers, duplicates = self._answers, {}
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
        for position, form in enumerate(included.get("canonical", ())):
            if form in self._first_seen:
                duplicates[position] = self._first_seen[form]
                self._duplicates[form].append(locate(position))
            elif form:
                self._first_seen[form] = locate(position)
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
