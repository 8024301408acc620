"""Tests `candidates`, `marks` and `wrong_marks`, and their drawings."""

import csv
import json
import random
from itertools import product

import pytest

from sudokuq import MalformedJob, draw, validate, validate_many
from tests.support import gallery
from tests.support.boards import HARD, PUZZLE
from tests.support.command import objects, sudokuq

SMALL_PUZZLE = "12.. ..1. 2..3 .3.."


def marks_with(size, notes):
    return [[notes.get((row, column), []) for column in range(size)] for row in range(size)]


@pytest.mark.parametrize("name", gallery.RULES)
def test_candidates_are_the_values_that_make_no_conflict(name):
    rng, rules, board = random.Random(name), gallery.RULES[name], [0] * 36
    if rules.get("no_blanks"):
        rules = rules | {"no_blanks": False}
    for cell in rng.sample(range(36), 22):
        board[cell] = rng.randint(1, 6)
        board[cell] *= validate(board, rules=rules).valid
    trials = [*product(range(36), range(1, 7))]
    boards = [[*board[:cell], value, *board[cell + 1 :]] for cell, value in trials]
    valid = validate_many(boards, rules=rules).valid
    expected = {
        trial for trial, ok in zip(trials, valid, strict=True) if ok and not board[trial[0]]
    }
    verdict = validate(board, rules=rules, include=["candidates"])
    cells = [values for row in verdict.candidates for values in row]
    assert {(cell, value) for cell in range(36) for value in cells[cell]} == expected
    assert verdict.solutions is None


def test_marks_are_notes_and_never_rules():
    marks = marks_with(4, {(0, 2): [4], (0, 3): [3, 4], (0, 0): [2]})
    verdict = validate(SMALL_PUZZLE, marks=marks, include=["wrong_marks", "candidates"])
    assert (verdict.valid, verdict.solutions, verdict.wrong_marks) == (True, "one", [(0, 2)])
    assert verdict.candidates[0] == [[], [], [3, 4], [4]]
    assert validate(SMALL_PUZZLE, include=["wrong_marks"]).wrong_marks == []
    assert validate("." * 16, marks=marks, include=["wrong_marks"]).wrong_marks is None


def test_marks_may_be_symbols_and_each_board_of_a_batch_has_its_own():
    boards = [
        {"board": "AB.. ..A. B..C .C..", "marks": marks_with(4, {(0, 2): notes})}
        for notes in (["D"], ["C", 4], [])
    ]
    rows = validate_many(boards, symbols="ABCD", include=["wrong_marks"])
    assert [row.wrong_marks for row in rows] == [[(0, 2)], [], []]


@pytest.mark.parametrize(
    ("marks", "message"),
    [
        ([[]], "needs 4 rows"),
        ([[[]] * 3] * 4, "row 1 needs 4 lists"),
        (marks_with(4, {(1, 2): [5]}), "r2c3: 5 is not a value of a 4×4 board"),
        (marks_with(4, {(1, 2): [True]}), "r2c3: True is not a value"),
        (marks_with(4, {(1, 2): 3}), "r2c3 needs a list"),
    ],
)
def test_bad_marks_are_named(marks, message):
    with pytest.raises(MalformedJob, match=message):
        validate(SMALL_PUZZLE, marks=marks)


def test_a_file_of_jobs_keeps_their_marks(tmp_path):
    job = {"board": SMALL_PUZZLE, "marks": marks_with(4, {(0, 2): [4]})}
    (tmp_path / "games.jsonl").write_text(f"{json.dumps(job)}\n" * 2)
    done = sudokuq("check", tmp_path / "games.jsonl", "--include", "wrong_marks", "--json")
    assert [row["wrong_marks"] for row in objects(done)] == [[[0, 2]]] * 2


def test_a_drawing_shows_marks_and_a_steps_pattern_and_removals():
    plain, marked = draw(PUZZLE), draw(PUZZLE, marks=marks_with(9, {(0, 2): [1, 2, 4]}))
    assert marked.count("<text") == plain.count("<text") + 3
    verdict = validate(HARD[0], include=["steps"])
    index = next(at for at, step in enumerate(verdict.steps) if step.remove)
    picture = draw(HARD[0], verdict, step=index)
    assert "dashed: the pattern" in picture
    assert "crossed out: removed" in picture
    with pytest.raises(MalformedJob, match="there is no step 999"):
        draw(HARD[0], verdict, step=999)


@pytest.mark.parametrize("name", ["games.csv", "games.jsonl"])
def test_a_table_has_marks_in_a_column(tmp_path, name):
    rows = [
        {"player": "a", "board": SMALL_PUZZLE.replace(" ", ""), "marks": marks}
        for marks in (None, marks_with(4, {(0, 2): [4], (0, 3): [1, 4]}), "[oops")
    ]
    with (tmp_path / name).open("w") as file:
        if name.endswith(".csv"):
            csv.writer(file).writerows([rows[0], *map(dict.values, rows)])
        else:
            file.writelines(f"{json.dumps(row)}\n" for row in rows)
    done = sudokuq("check", tmp_path / name, "--include", "wrong_marks", "--json")
    first, second, third = objects(done)
    assert (first["wrong_marks"], second["wrong_marks"]) == ([], [[0, 2]])
    assert "marks needs 4 rows" in third["error"]["message"]


def test_a_column_of_numbers_named_marks_is_a_label(tmp_path):
    (tmp_path / "class.csv").write_text(f"board,marks\n{PUZZLE},17\n")
    done = sudokuq("check", tmp_path / "class.csv", "--include", "wrong_marks")
    assert (done.exit_code, "No pencil marks to check." in done.stdout) == (0, True)


def test_a_hint_that_ignores_wrong_marks_is_drawn_with_the_candidates_that_it_used():
    board = validate(HARD[0], include=["board"]).board
    while len((verdict := validate(board, include=["hint"])).hint.steps) == 1:
        board[verdict.hint.cell[0]][verdict.hint.cell[1]] = verdict.hint.value
    row, column = verdict.hint.steps[0].because[0]
    marks = marks_with(9, {(row, column): [verdict.solution[row][column] % 9 + 1]})
    assert draw(board, marks=marks, include=["hint"]) == draw(board, include=["hint"])
