"""Tests the answers for classic puzzles: difficulty, hints and the canonical form."""

import random
import re

import numpy as np
import pytest

from sudokuq import validate, validate_many
from tests.support import corpus, techniques
from tests.support.boards import HARD, PUZZLE, SOLVED, as_text

GRADED = corpus.cases("graded.jsonl")
ONE_CASE_PER_TECHNIQUE = [*{case["technique"]: case for case in GRADED[::-1]}.values()]


def basic(technique):
    """The cases and the independent grader call every advanced technique "beyond"."""
    return technique if technique in techniques.TECHNIQUES else "beyond"


def random_equivalent(puzzle, rng):
    """Return `puzzle` randomly relabelled, reordered and perhaps transposed."""

    def lines():
        return [
            3 * band + index
            for band in rng.sample(range(3), 3)
            for index in rng.sample(range(3), 3)
        ]

    names = dict(zip(".123456789", [".", *rng.sample("123456789", 9)], strict=True))
    grid = np.array([names[cell] for cell in puzzle]).reshape(9, 9)[lines()][:, lines()]
    return "".join(rng.choice([grid, grid.T]).ravel())


def test_graded_puzzles_get_their_technique_and_canonical_form():
    rows = validate_many([case["puzzle"] for case in GRADED], include=["difficulty", "canonical"])
    for row, case in zip(rows, GRADED, strict=True):
        assert basic(row.difficulty.technique) == case["technique"], case
        assert row.canonical == case.get("canonical", row.canonical), case
    levels = {basic(row.difficulty.technique): row.difficulty.level for row in rows}
    assert (levels["single"], levels["pair"], levels["x_wing"]) == ("easy", "medium", "hard")
    assert (levels["swordfish"], levels["xy_wing"], levels["beyond"]) == (
        "hard",
        "expert",
        "extreme",
    )


def test_grading_agrees_with_an_independent_grader_on_equivalent_puzzles():
    rng = random.Random(1)
    for case in ONE_CASE_PER_TECHNIQUE:
        puzzle = case["puzzle"].replace("0", ".")
        solution = "".join(
            str(v) for row in validate(puzzle, check="solutions").solution for v in row
        )
        for extra_givens in range(3):
            shown = rng.sample(range(81), extra_givens)
            easier = "".join((solution if index in shown else puzzle)[index] for index in range(81))
            verdict = validate(random_equivalent(easier, rng), include=["difficulty"])
            assert basic(verdict.difficulty.technique) == techniques.hardest_technique(easier), (
                easier
            )


@pytest.mark.parametrize("case", ONE_CASE_PER_TECHNIQUE, ids=lambda case: case["technique"])
def test_following_hints_solves_a_puzzle_and_each_is_forced_by_its_cells(case):
    board, used = np.array([*case["puzzle"].replace(".", "0")], int).reshape(9, 9), set()
    while hint := (verdict := validate(board, puzzle=case["puzzle"], include=["hint"])).hint:
        row, column = hint.cell
        assert (board[hint.cell], hint.value) == (0, verdict.solution[row][column])
        assert f"r{row + 1}c{column + 1}" in hint.text
        # In another alphabet, the only digits left must be in names of cells and houses.
        in_letters = hint.with_symbols("JKLMNOPQS")
        assert re.search(rf"\b{'JKLMNOPQS'[hint.value - 1]}\b", in_letters)
        assert re.findall(r"r\dc\d|(?:row|column|box) \d|\d", in_letters) == re.findall(
            r"r\dc\d|(?:row|column|box) \d", hint.text
        )
        # With only the cells of `because` filled, the hinted value must be the only solvable one.
        forcing = np.zeros_like(board)
        forcing[*zip(*hint.because, strict=True)] = board[*zip(*hint.because, strict=True)]
        assert np.count_nonzero(forcing) == len(hint.because)
        others = np.array([forcing] * 9)
        others[:, row, column] = range(1, 10)
        possible = validate_many(others, check="solutions").solutions != "none"
        assert np.flatnonzero(possible).tolist() == [hint.value - 1]
        board[hint.cell] = hint.value
        used.add(basic(hint.technique))
    assert verdict.solved
    assert max(used, key=techniques.TECHNIQUES.index) == case["technique"]


def test_a_hint_needs_a_blank_and_no_mistake_and_puts_a_given_back_first():
    hints = [
        validate(b, puzzle=PUZZLE, include=["hint"]).hint for b in (SOLVED, "531" + PUZZLE[3:])
    ]
    assert hints == [None, None]
    hint = validate("." + PUZZLE[1:], puzzle=PUZZLE, include=["hint"]).hint
    assert (hint.cell, hint.value, hint.text) == ((0, 0), 5, "r1c1 is a given: put 5 back.")


def test_difficulty_and_hint_need_rules_that_are_only_groups():
    include, cells = ["difficulty", "hint"], [(0, 0), (0, 1)]
    verdict = validate(PUZZLE, rules={"cages": [{"cells": cells, "sum": 8}]}, include=include)
    assert (verdict.difficulty, verdict.hint) == (None, None)
    assert validate(PUZZLE, rules={"groups": [cells], "no_blanks": True}, include=include).hint


def test_equivalent_boards_share_a_canonical_form_and_none_is_smaller_than_it():
    rng = random.Random(1)
    boards = [*HARD, SOLVED, "." * 81, "1" * 81, "123456789" * 9, ("1" + "." * 9) * 8 + "1"]
    for share in np.linspace(0.02, 1, 25):
        values = range(1, rng.choice([2, 3, 10]))
        boards.append(as_text(rng.choice(values) * (rng.random() < share) for _ in range(81)))
    for board in boards:
        equivalents = [random_equivalent(board, rng) for _ in range(6)]
        (form,) = set(validate_many(equivalents, include=["canonical"]).included["canonical"])
        assert form <= min(equivalents)
        assert sorted(map(form.count, "123456789")) == sorted(map(board.count, "123456789"))
    forms = validate_many(boards[:4], include=["canonical"]).included["canonical"]
    assert len(set(forms)) == 4
