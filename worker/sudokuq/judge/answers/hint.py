"""The answer `hint`: a next placement by the lowest rungs, why, and a sentence for the player."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from sudokuq.core import techniques
from sudokuq.core.board import Cells, cell_name
from sudokuq.core.solutions import ONE
from sudokuq.judge.answers import mistakes
from sudokuq.judge.answers.question import Question
from sudokuq.models.answers import TECHNIQUES, Technique

_PATTERNS: dict[Technique, str] = {
    "locked_candidates": "the locked candidate",
    "pair": "the pair",
    "x_wing": "the X-wing on",
    "triple": "the triple",
    "swordfish": "the swordfish on",
    "xy_wing": "the XY-wing on",
    "xyz_wing": "the XYZ-wing on",
    "quad": "the quad",
    "jellyfish": "the jellyfish on",
}


class _Single(NamedTuple):
    """With a `house`, the value has no other place in it. Without, the cell has no other value."""

    cell: int
    value: int
    house: int | None

    def follows_from(self, candidates: Sequence[int]) -> bool:
        if self.house is None:
            return candidates[self.cell] == 1 << self.value - 1
        return sum(candidates[at] >> self.value - 1 & 1 for at in _HOUSES[self.house]) == 1

    def reason(self) -> str:
        if self.house is None:
            return f"{self.value} is the only value left for {_name(self.cell)}."
        house = f"{techniques.HOUSE_NAMES[self.house // 9]} {self.house % 9 + 1}"
        return f"{_name(self.cell)} is the only place left for {self.value} in {house}."


_HOUSES: list[list[int]] = techniques.HOUSES.reshape(27, 9).tolist()


def answer(question: Question) -> dict[str, Any] | None:
    board, solution = question.board, question.solution
    if not question.rules.is_classic or board.all() or not question.has(ONE):
        return None
    if mistakes.answer(question):
        return None
    for cell in np.flatnonzero(question.puzzle > board).tolist():
        return _hint(cell, question, 0, [], f"{_name(cell)} is a given: put {solution[cell]} back.")

    rung, candidates, values, pattern = techniques.climb(board, techniques.TO_A_SINGLE)
    if rung == techniques.BEYOND:
        cell = min(np.flatnonzero(board == 0).tolist(), key=lambda at: candidates[at].bit_count())
        text = f"None of the usual techniques helps here. {_name(cell)} is {solution[cell]}."
        return _hint(cell, question, rung, question.cells(board), text)
    single = next(_singles(candidates, solution.tolist()))
    text = single.reason()
    if rung:
        digits = "/".join(str(value) for value in range(1, 10) if values >> value - 1 & 1)
        where = ", ".join(map(_name, pattern))
        step = f"{_PATTERNS[TECHNIQUES[rung]]} {digits} at {where}"
        text = f"Rule out candidates, last by {step}. Then {text}"
    return _hint(single.cell, question, rung, question.cells(_forcing(board, single, rung)), text)


def _singles(candidates: list[int], solution: list[int]) -> Iterator[_Single]:
    """In the order in which people tend to see them: in boxes, in lines, and last in a cell."""
    places = [(cell, house) for house, cells in enumerate(_HOUSES) for cell in cells]
    for cell, house in *places, *((cell, None) for cell in range(81)):
        single = _Single(cell, solution[cell], house)
        if candidates[cell] and single.follows_from(candidates):
            yield single


def _forcing(board: Cells, single: _Single, rung: int) -> Cells:
    """The board without the values that this single can do without."""
    kept = board.copy()
    for cell in np.flatnonzero(board):
        kept[cell] = 0
        if not single.follows_from(
            techniques.climb(kept, techniques.PLACING_NOTHING, rung).candidates
        ):
            kept[cell] = board[cell]
    return kept


def _hint(cell: int, question: Question, rung: int, because: object, text: str) -> dict[str, Any]:
    return {
        "cell": divmod(cell, 9),
        "value": question.solution.item(cell),
        "technique": TECHNIQUES[rung],
        "because": because,
        "text": text,
    }


def _name(cell: int) -> str:
    return cell_name(*divmod(cell, 9))
