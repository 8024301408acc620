"""The answer `hint`: the next value that the easiest techniques can place on a classic board.

It comes with the filled cells that force the value, and a sentence for the player.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from sudokuq.core import techniques
from sudokuq.core.board import Cells, cell_name
from sudokuq.core.solutions import ONE
from sudokuq.judge.answers import mistakes
from sudokuq.judge.answers.question import Question
from sudokuq.models.answers import TECHNIQUES, Technique

# How the hint's text names each technique. The digits and the cells follow the name.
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
    """A value that can be placed in a cell.

    With a `house` (an index into _HOUSES) it is a hidden single: the value has no other place in
    that house. Without one it is a naked single: the cell has no other candidate.
    """

    cell: int
    value: int
    house: int | None

    def follows_from(self, candidates: Sequence[int]) -> bool:
        """Return whether these candidate bitmasks make this placement a single."""
        if self.house is None:
            return candidates[self.cell] == (1 << (self.value - 1))
        return sum((candidates[cell] >> (self.value - 1)) & 1 for cell in _HOUSES[self.house]) == 1

    def reason(self) -> str:
        """Return the sentence that explains this placement to the player."""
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
    if erased_givens := np.flatnonzero(question.puzzle > board).tolist():
        cell = erased_givens[0]
        text = f"{_name(cell)} is a given: put {solution[cell]} back."
        return _hint(cell, question, techniques.SINGLE, [], text)

    technique, candidates, values, pattern = techniques.apply_techniques(
        board, techniques.STOP_AT_SINGLE
    )
    if technique == techniques.BEYOND:
        blanks = np.flatnonzero(board == 0).tolist()
        cell = min(blanks, key=lambda blank: candidates[blank].bit_count())
        text = f"None of the usual techniques helps here. {_name(cell)} is {solution[cell]}."
        return _hint(cell, question, technique, question.cells(board), text)
    single = next(_singles(candidates, solution.tolist()))
    text = single.reason()
    if technique != techniques.SINGLE:
        digits = "/".join(str(value) for value in range(1, 10) if (values >> (value - 1)) & 1)
        where = ", ".join(map(_name, pattern))
        step = f"{_PATTERNS[TECHNIQUES[technique]]} {digits} at {where}"
        text = f"Rule out candidates, last by {step}. Then {text}"
    because = question.cells(_forcing_cells(board, single, technique))
    return _hint(single.cell, question, technique, because, text)


def _singles(candidates: list[int], solution: list[int]) -> Iterator[_Single]:
    """Yield the singles as people tend to see them: hidden in boxes, then in lines, then naked."""
    places = [(cell, house) for house, cells in enumerate(_HOUSES) for cell in cells]
    for cell, house in *places, *((cell, None) for cell in range(81)):
        single = _Single(cell, solution[cell], house)
        if candidates[cell] and single.follows_from(candidates):
            yield single


def _forcing_cells(board: Cells, single: _Single, technique: int) -> Cells:
    """Return the board without the values that are not needed to deduce `single`."""
    kept = board.copy()
    for cell in np.flatnonzero(board):
        kept[cell] = 0
        progress = techniques.apply_techniques(kept, techniques.ELIMINATE_ONLY, technique)
        if not single.follows_from(progress.candidates):
            kept[cell] = board[cell]
    return kept


def _hint(
    cell: int, question: Question, technique: int, because: object, text: str
) -> dict[str, Any]:
    return {
        "cell": divmod(cell, 9),
        "value": question.solution.item(cell),
        "technique": TECHNIQUES[technique],
        "because": because,
        "text": text,
    }


def _name(cell: int) -> str:
    return cell_name(*divmod(cell, 9))
