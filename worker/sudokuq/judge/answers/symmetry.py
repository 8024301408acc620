"""The answer `symmetry`: the rotations and reflections that keep the pattern of givens."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sudokuq.judge.answers.question import Question
from sudokuq.models.answers import Symmetry

# A quarter turn the other way is left out, since a pattern has both or neither.
_MOVES: dict[Symmetry, Callable[[NDArray[Any]], NDArray[Any]]] = {
    "rotate_180": np.flip,
    "rotate_90": np.rot90,
    "mirror_left_right": np.fliplr,
    "mirror_top_bottom": np.flipud,
    "mirror_diagonal": np.transpose,
    "mirror_anti_diagonal": lambda pattern: np.flip(pattern).T,
}


def answer(question: Question) -> list[Symmetry]:
    pattern = question.puzzle.reshape(question.rules.size, -1) > 0
    return [name for name, move in _MOVES.items() if move(pattern).tobytes() == pattern.tobytes()]
