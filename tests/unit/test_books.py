"""Tests what an editor asks of a book of puzzles: its duplicates, and each puzzle's symmetry."""

import csv
import json
import random

import numpy as np
import pytest

from sudokuq import validate
from tests.support import gallery
from tests.support.boards import HARD, PUZZLE, solved_grid
from tests.support.command import objects, sudokuq

SIX = "1..... ..3... .2..5. ...... 4....6 ......"


def form(board, **rules):
    return validate(board, rules=rules, include=["canonical"]).canonical


@pytest.mark.parametrize("size", [4, 6, 8, 9, 12, 16, 25])
@pytest.mark.parametrize("rules", [{}, {"diagonal": True}, {"anti_knight": True}])
def test_a_relabelled_or_mirrored_puzzle_is_the_same_and_another_is_not(size, rules):
    rng = random.Random(size)
    grid = np.array([each * (rng.random() < 0.5) for each in solved_grid(size, rng)])
    grid = grid.reshape(size, size)
    relabelled = np.array([0, *rng.sample(range(1, size + 1), size)])[grid]
    assert form(grid, **rules) == form(relabelled, **rules) == form(relabelled[::-1], **rules)
    relabelled.flat[np.flatnonzero(grid)[0]] = 0
    assert form(relabelled, **rules) != form(grid, **rules)


def test_the_same_givens_under_other_rules_are_another_puzzle():
    kinds = [rules for rules in gallery.RULES.values() if rules.keys() != {"no_blanks"}]
    assert len({form(SIX, **rules) for rules in kinds}) == len(kinds)
    cages = [{"cells": [[0, 1], [0, 2]], "sum": 7}]
    assert form(SIX, cages=cages) != form(SIX.replace("1", "6", 1), cages=cages)


@pytest.mark.parametrize("puzzle", [SIX.replace(" ", ""), PUZZLE])
def test_duplicates_get_a_column_and_exit_status_1(tmp_path, puzzle):
    book, output = tmp_path / "book.txt", tmp_path / "out.csv"
    book.write_text(f"{puzzle}\n{'.' * len(puzzle)}\n{puzzle}\n")
    done = sudokuq("check", book, "--include", "canonical", "--output", output)
    assert done.exit_code == 1
    assert "the same puzzle: line 1 and line 3" in done.stdout
    rows = csv.DictReader(output.read_text().splitlines())
    assert [row["duplicate_of"] for row in rows] == ["", "", "line 1"]
    rows = objects(sudokuq("check", book, "--include", "canonical", "--json"))
    assert [row["duplicate_of"] for row in rows] == [None, None, "line 1"]
    book.write_text(f"{puzzle}\n{HARD[0][: len(puzzle)] if len(puzzle) == 81 else '.' * 36}\n")
    assert sudokuq("check", book, "--include", "canonical").exit_code == 0


@pytest.mark.parametrize(
    ("board", "expected"),
    [
        ("1... .... .... ...2", ["rotate_180", "mirror_diagonal", "mirror_anti_diagonal"]),
        (".1.. ...2 3... ..4.", ["rotate_180", "rotate_90"]),
        ("1..2 .... .... ....", ["mirror_left_right"]),
        ("1... .... .... 2...", ["mirror_top_bottom"]),
        ("12.. .... .... ....", []),
    ],
)
def test_symmetry_is_that_of_the_givens_pattern(board, expected):
    assert validate(board, include=["symmetry"]).symmetry == expected
    assert validate("1234341221434321", puzzle=board, include=["symmetry"]).symmetry == expected


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        ({"board": "." * 16}, "a puzzle with one solution"),
        ({"board": "." * 625}, "boards up to 16×16"),
        (
            {"board": PUZZLE, "rules": {"cages": [{"cells": [[0, 0]], "sum": 5}]}},
            "rules with no sums",
        ),
        ({"board": "531" + PUZZLE[3:], "puzzle": PUZZLE}, "a board with no mistake"),
    ],
)
def test_the_command_says_why_there_is_no_hint(job, cause):
    done = sudokuq("check", json.dumps(job), "--include", "hint")
    assert f"hint, which applies only to {cause}" in done.stdout


def test_duplicates_that_share_a_line_are_named_by_their_numbers(tmp_path):
    (tmp_path / "book.json").write_text(json.dumps([HARD[0], PUZZLE, *[SIX] * 12_000, PUZZLE]))
    done = sudokuq("check", tmp_path / "book.json", "--include", "canonical")
    assert "the same puzzle: board 2 and board 12003" in done.stdout


def test_a_summary_says_that_a_file_could_not_be_read(tmp_path):
    (tmp_path / "good.txt").write_text(f"{PUZZLE}\n{PUZZLE}\n")
    (tmp_path / "bad.pdf").write_text("%PDF-1.7")
    printed = sudokuq("check", tmp_path / "good.txt", tmp_path / "bad.pdf").stdout
    assert "incomplete, with 1 file not read: no problems in 2 boards" in printed
