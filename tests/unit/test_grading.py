"""The answers for classic puzzles: difficulty, hints and the canonical form."""

import random
import re

import numpy as np
import pytest

from sudokuq import validate, validate_many
from tests.support import corpus, techniques
from tests.support.boards import HARD, PUZZLE, SOLVED, as_text

GRADED = corpus.cases("graded.jsonl")
OF_EACH_RUNG = [*{case["technique"]: case for case in GRADED[::-1]}.values()]


def disguised(puzzle, rng):
    def lines():
        return [3 * band + at for band in rng.sample(range(3), 3) for at in rng.sample(range(3), 3)]

    names = dict(zip(".123456789", [".", *rng.sample("123456789", 9)], strict=True))
    grid = np.array([names[cell] for cell in puzzle]).reshape(9, 9)[lines()][:, lines()]
    return "".join(rng.choice([grid, grid.T]).ravel())


def test_graded_puzzles_get_their_technique_and_canonical_form():
    rows = validate_many([case["puzzle"] for case in GRADED], include=["difficulty", "canonical"])
    for row, case in zip(rows, GRADED, strict=True):
        assert row.difficulty.technique == case["technique"], case
        assert row.canonical == case.get("canonical", row.canonical), case
    levels = {row.difficulty.technique: row.difficulty.level for row in rows}
    assert (levels["single"], levels["pair"], levels["x_wing"]) == ("easy", "medium", "hard")
    assert (levels["swordfish"], levels["xy_wing"], levels["beyond"]) == (
        "hard",
        "expert",
        "extreme",
    )


def test_the_ladder_agrees_with_one_written_apart_in_any_disguise():
    rng = random.Random(1)
    for case in OF_EACH_RUNG:
        puzzle = case["puzzle"].replace("0", ".")
        solution = "".join(
            str(v) for row in validate(puzzle, check="solutions").solution for v in row
        )
        for more in range(3):
            shown = rng.sample(range(81), more)
            eased = "".join((solution if at in shown else puzzle)[at] for at in range(81))
            verdict = validate(disguised(eased, rng), include=["difficulty"])
            assert verdict.difficulty.technique == techniques.technique(eased), eased


@pytest.mark.parametrize("case", OF_EACH_RUNG, ids=lambda case: case["technique"])
def test_following_hints_solves_a_puzzle_and_each_is_forced_by_its_cells(case):
    board, used = np.array([*case["puzzle"].replace(".", "0")], int).reshape(9, 9), set()
    while hint := (verdict := validate(board, puzzle=case["puzzle"], include=["hint"])).hint:
        row, column = hint.cell
        assert (board[hint.cell], hint.value) == (0, verdict.solution[row][column])
        assert f"r{row + 1}c{column + 1}" in hint.text
        in_letters = hint.spelt("JKLMNOPQS")
        assert re.search(rf"\b{'JKLMNOPQS'[hint.value - 1]}\b", in_letters)
        assert re.findall(r"r\dc\d|(?:row|column|box) \d|\d", in_letters) == re.findall(
            r"r\dc\d|(?:row|column|box) \d", hint.text
        )
        few = np.zeros_like(board)
        few[*zip(*hint.because, strict=True)] = board[*zip(*hint.because, strict=True)]
        assert np.count_nonzero(few) == len(hint.because)
        others = np.array([few] * 9)
        others[:, row, column] = range(1, 10)
        possible = validate_many(others, check="solutions").solutions != "none"
        assert np.flatnonzero(possible).tolist() == [hint.value - 1]
        board[hint.cell] = hint.value
        used.add(hint.technique)
    assert verdict.solved
    assert max(used, key=techniques.TECHNIQUES.index) == case["technique"]


def test_a_hint_needs_a_blank_and_no_mistake_and_puts_a_given_back_first():
    hints = [
        validate(b, puzzle=PUZZLE, include=["hint"]).hint for b in (SOLVED, "531" + PUZZLE[3:])
    ]
    assert hints == [None, None]
    hint = validate("." + PUZZLE[1:], puzzle=PUZZLE, include=["hint"]).hint
    assert (hint.cell, hint.value, hint.text) == ((0, 0), 5, "r1c1 is a given: put 5 back.")


def test_they_are_for_classic_puzzles_only():
    include = ["difficulty", "hint", "canonical"]
    verdict = validate(PUZZLE, rules={"groups": [[(0, 0), (0, 1)]]}, include=include)
    assert (verdict.difficulty, verdict.hint, verdict.canonical) == (None, None, None)
    assert validate(PUZZLE, rules={"box": (3, 3), "no_blanks": True}, include=include).hint


def test_any_board_has_the_same_canonical_form_in_disguise_and_no_disguise_is_smaller():
    rng = random.Random(1)
    boards = [*HARD, SOLVED, "." * 81, "1" * 81, "123456789" * 9, ("1" + "." * 9) * 8 + "1"]
    for share in np.linspace(0.02, 1, 25):
        values = range(1, rng.choice([2, 3, 10]))
        boards.append(as_text(rng.choice(values) * (rng.random() < share) for _ in range(81)))
    for board in boards:
        disguises = [disguised(board, rng) for _ in range(6)]
        (form,) = set(validate_many(disguises, include=["canonical"]).included["canonical"])
        assert form <= min(disguises)
        assert sorted(map(form.count, "123456789")) == sorted(map(board.count, "123456789"))
    forms = validate_many(boards[:4], include=["canonical"]).included["canonical"]
    assert len(set(forms)) == 4
