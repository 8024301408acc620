"""Tests `steps`, `hint.steps` and `difficulty.rating`, at several sizes and under variant rules."""

import random

import numpy as np
import pytest

from sudokuq import validate, validate_many
from tests.support import corpus
from tests.support.boards import HARD, PUZZLE, SOLVED, solved_grid
from tests.support.steps import Replay, minimal_puzzle, spearman

JIGSAW = [int(each) for each in "001111 000211 303222 333422 534444 555554".replace(" ", "")]
WINDOWS = [
    [(top + row, left + column) for row in range(3) for column in range(3)]
    for top in (1, 5)
    for left in (1, 5)
]
KINDS = {
    "4x4": (4, {}),
    "6x6": (6, {}),
    "8x8": (8, {}),
    "9x9": (9, {}),
    "jigsaw": (6, {"regions": JIGSAW}),
    "diagonal": (6, {"diagonal": True}),
    "diagonal 9x9": (9, {"diagonal": True}),
    "windoku": (9, {"groups": WINDOWS}),
    "anti-knight": (6, {"anti_knight": True}),
}
RATED = [
    line.split()[1:]
    for file in ([corpus.FOLDER / "rated.txt"] if corpus.FOLDER else [])
    for line in file.read_text().splitlines()
]
NEEDS_CHAINS = [
    case["puzzle"] for case in corpus.cases("graded.jsonl") if case["technique"] == "beyond"
]


def grid_of(puzzle):
    return validate(puzzle, include=["board"]).board


def assert_steps_solve(board, rules=None):
    verdict = validate(board, rules=rules, include=["steps", "difficulty"])
    replay = Replay(board, rules)
    for step in verdict.steps:
        assert all(verdict.solution[e.cell[0]][e.cell[1]] != e.value for e in step.remove)
        replay.take(step)
    assert replay.board == verdict.solution
    assert verdict.difficulty.technique in {step.technique for step in verdict.steps}
    return verdict


@pytest.mark.parametrize("kind", KINDS)
def test_each_step_follows_and_the_path_ends_at_the_solution(kind):
    (size, rules), rng = KINDS[kind], random.Random(kind)
    puzzles = [minimal_puzzle(size, rules, rng) for _ in range(12 if size < 9 else 6)]
    for puzzle in puzzles:
        assert_steps_solve(puzzle, rules)


@pytest.mark.parametrize("puzzle", [*HARD[:2], *NEEDS_CHAINS[:4], *[p for p, _ in RATED[::35]]])
def test_the_steps_of_hard_puzzles_follow_too(puzzle):
    assert_steps_solve(grid_of(puzzle))


def test_the_checker_refuses_a_removal_that_does_not_follow():
    board = grid_of(NEEDS_CHAINS[0])
    verdict, replay = validate(board, include=["steps"]), Replay(board)
    for step in verdict.steps:
        for cell in (each.cell for each in step.remove):
            assert not replay.rules_out(cell, verdict.solution[cell[0]][cell[1]], step)
        replay.take(step)
    assert any(step.remove for step in verdict.steps)


@pytest.mark.parametrize("size", [12, 16])
def test_large_boards_are_solved_by_steps(size):
    rng = random.Random(size)
    cells = solved_grid(size, rng)
    for cell in rng.sample(range(size**2), size**2 * 3 // 5):
        value, cells[cell] = cells[cell], 0
        cells[cell] = 0 if validate(cells, check="solutions").solutions == "one" else value
    assert assert_steps_solve(grid_of(cells)).difficulty.rating >= 1.2


@pytest.mark.parametrize("puzzle", NEEDS_CHAINS[:3])
def test_a_hint_has_only_steps_that_follow_and_that_it_needs(puzzle):
    board, longest = grid_of(puzzle), 0
    while hint := validate(board, puzzle=puzzle, include=["hint"]).hint:
        replay, longest = Replay(board), max(longest, len(hint.steps))
        for step in hint.steps:
            replay.take(step)
        assert [(each.cell, each.value) for each in step.place] == [(hint.cell, hint.value)]
        if len(hint.steps) > 1:
            with pytest.raises(AssertionError):
                Replay(board).take(step)
        board = replay.board
    assert longest > 1


def test_a_hint_starts_from_the_players_marks_unless_one_is_wrong():
    puzzle, solution = NEEDS_CHAINS[0], validate(NEEDS_CHAINS[0], check="solutions").solution
    board = grid_of(puzzle)
    while len((hint := validate(board, puzzle=puzzle, include=["hint"]).hint).steps) == 1:
        board[hint.cell[0]][hint.cell[1]] = hint.value
    marks = validate(board, include=["candidates"]).candidates
    for each in (each for step in hint.steps for each in step.remove):
        marks[each.cell[0]][each.cell[1]].remove(each.value)
    fields = {"puzzle": puzzle, "marks": marks, "include": ["hint", "wrong_marks"]}
    verdict = validate(board, **fields)
    assert (len(verdict.hint.steps), verdict.wrong_marks) == (1, [])

    row, column = hint.cell
    marks[row][column] = [solution[row][column] % 9 + 1]
    verdict = validate(board, **fields)
    assert (verdict.hint, verdict.wrong_marks) == (hint, [hint.cell])


def test_steps_start_from_the_board_and_need_one_without_a_mistake():
    def steps(board):
        return validate(board, puzzle=PUZZLE, include=["steps"]).steps

    assert (steps(SOLVED), steps("531" + PUZZLE[3:])) == ([], None)
    assert [step.text for step in steps(".." + SOLVED[2:])] == [
        "r1c1 is a given: put 5 back.",
        "r1c2 is a given: put 3 back.",
    ]
    assert len(steps(SOLVED[:40] + PUZZLE[40:])) == PUZZLE[40:].count(".")


def test_chains_draw_on_the_budget():
    verdict = validate(HARD[1], include=["difficulty", "steps"], budget=500)
    assert (verdict.solutions, verdict.unanswered) == ("one", ["difficulty", "steps"])


def test_a_harder_technique_has_a_higher_rating():
    rows = validate_many([PUZZLE, HARD[0], HARD[2], HARD[1]], include=["difficulty"])
    assert [(row.difficulty.technique, row.difficulty.rating) for row in rows] == [
        ("single", 1.2),
        ("x_chain", 5.7),
        ("region_forcing_chain", 8.4),
        ("dynamic_forcing_chain", 9.0),
    ]


if RATED:  # Only the public data has another program's ratings.

    @pytest.mark.slow
    def test_ratings_agree_with_sudoku_explainers():
        rows = validate_many([puzzle for puzzle, _ in RATED], include=["difficulty"])
        ours = np.array([row.difficulty.rating for row in rows], float)
        theirs = np.array([rating for _, rating in RATED], float)
        assert not np.isnan(ours).any()
        assert np.mean(abs(ours - theirs) < 0.31) >= 0.8
        assert spearman(ours, theirs) >= 0.95
        assert spearman(ours[theirs >= 6.2], theirs[theirs >= 6.2]) >= 0.9
