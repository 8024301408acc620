"""The answer `canonical`: one text that equivalent puzzles share, for finding duplicates.

It is the puzzle's cells, and under variant rules also a slash and a digest of those rules.
"""

from functools import lru_cache
from hashlib import sha256

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

from sudokuq.core.board import to_text
from sudokuq.core.classic_form import classic_form
from sudokuq.core.rules import RuleSet, box_height, build_rules
from sudokuq.judge.answers.question import Question


def answer(question: Question) -> str:
    rules, puzzle = question.rules, question.puzzle
    if rules.sums or rules.constraints:
        # Values have a meaning here, so the puzzle with other labels is another puzzle.
        constraints = sorted(map(to_json, question.job()["rules"].get("constraints", ())))
        sums = sorted((total, cells) for _, total, cells in rules.sums)
        digest = _digest(rules.sees.tobytes() + to_json([sums, constraints, rules.regions]))
        return f"{to_text(puzzle.tobytes())}/{digest}"
    suffix, orders = _standard_orientations(rules)
    if rules.size == 9 and not suffix:
        return classic_form(puzzle)
    return min(_relabelled(puzzle[order].tobytes()) for order in orders) + suffix


@lru_cache(maxsize=32)
def _standard_orientations(rules: RuleSet) -> tuple[str, list[NDArray[np.intp]]]:
    """Return the least suffix that the rules have when turned or mirrored, and how to get it.

    Rules that are only groups are known by which cells see each other. The usual boxes have no
    suffix. Each way is an order of the cells.
    """
    plain = build_rules(rules.size).sees if box_height(rules.size) > 1 else None
    cells = np.arange(rules.size**2).reshape(rules.size, -1)
    orders = [np.rot90(side, turns).ravel() for side in (cells, cells.T) for turns in range(4)]
    views = (rules.sees[np.ix_(order, order)] for order in orders)
    suffixes = [
        "" if plain is not None and (sees == plain).all() else f"/{_digest(sees.tobytes())}"
        for sees in views
    ]
    least = min(suffixes)
    return least, [order for order, each in zip(orders, suffixes, strict=True) if each == least]


def _relabelled(board: bytes) -> str:
    """Return the board as text, with its values numbered in the order in which they first occur."""
    values = bytes(dict.fromkeys(b"\0" + board))
    return to_text(board.translate(bytes.maketrans(values, bytes(range(len(values))))))


def _digest(rules: bytes) -> str:
    return sha256(rules).hexdigest()[:16]
