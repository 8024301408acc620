"""The answer `score`, and `Results.score`."""

import random

import numpy as np
import pytest

from sudokuq import validate, validate_many
from sudokuq.core.rules import default_box
from tests.support import naive
from tests.support.boards import PUZZLE, SOLVED, solved_grid, true_cage


def rows(cells, size):
    return [cells[start : start + size] for start in range(0, len(cells), size)]


def by_brute_force(board, puzzle, size, rules):
    """Return the answer `score`, and the row's entry in `Results.score`."""
    box = default_box(size)
    solutions = naive.solutions(rows(puzzle, size), box, rules)
    if all(board) and not naive.conflicts(rows(board, size), box, rows(puzzle, size), rules):
        solutions = [rows(board, size)]
    changed = any(given and given != value for given, value in zip(puzzle, board, strict=True))
    if len(solutions) != 1:
        return None, 0 if changed else np.nan
    solution = [cell for row in solutions[0] for cell in row]
    blanks = [cell for cell, given in enumerate(puzzle) if not given]
    right = sum(board[cell] == solution[cell] for cell in blanks)
    wrong = sum(board[cell] not in (0, solution[cell]) for cell in blanks)
    share = 0 if changed else right / len(blanks) if blanks else 1
    return {"blanks": len(blanks), "right": right, "wrong": wrong}, share


@pytest.mark.parametrize("size", [4, 6, 9, 12])
def test_it_agrees_with_brute_force(size):
    rng, kinds = random.Random(size), set()
    for _ in range(120):
        grid = solved_grid(size, rng)
        rules = rng.choice([{}, {"cages": [true_cage(grid, size, 3, rng)]}, {"diagonal": True}])
        hidden = rng.sample(range(size**2), rng.randint(0, min(size**2 * 3 // 4, 45)))
        puzzle = [0 if cell in hidden else value for cell, value in enumerate(grid)]
        board = [*grid]
        for cell in rng.choices([*hidden, 0], k=rng.choice([0, 1, 6])):
            board[cell] = rng.randint(0, size)
        expected, share = by_brute_force(board, puzzle, size, rules)
        results = validate_many([board], [puzzle], rules=rules, include=["score"])
        assert results.included["score"] == [expected]
        np.testing.assert_equal(results.score, [share])
        kinds.add("null" if expected is None else share if share in (0, 1) else "part")
    assert kinds == {"null", 0, 1, "part"}


def test_doing_nothing_scores_nothing():
    replies = ["0" * 81, PUZZLE, "I cannot solve this.", "1" + SOLVED[1:], SOLVED]
    results = validate_many(replies, puzzle=PUZZLE, extract=True, include=["score"])
    assert results.score.tolist() == [0, 0, 0, 0, 1]
    assert results.to_arrow()["score"][4].as_py() == {"blanks": 51, "right": 51, "wrong": 0}


def test_any_solution_of_an_open_puzzle_has_all_right():
    results = validate_many([SOLVED, SOLVED[:80] + "."], puzzle="." * 81, include=["score"])
    np.testing.assert_equal(results.score, [1, np.nan])


def test_it_needs_a_puzzle_and_to_be_asked_for():
    assert validate(SOLVED, include=["score"]).score is None
    assert validate_many([SOLVED], [PUZZLE]).score is None
