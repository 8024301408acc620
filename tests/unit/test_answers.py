"""Checks the answers that work under any rules against their definitions, by brute force."""

import json
import random
from itertools import product

import pytest
from pydantic import TypeAdapter

from sudokuq import Job, MalformedJob, Row, Verdict, validate, validate_many
from sudokuq.judge import judge
from sudokuq.models.answers import INCLUDES
from tests.support import cases, naive
from tests.support.boards import CLASHING, HARD, PUZZLE, SMALL, SOLVED, as_text, solved_grid
from tests.support.cases import rows_of, squarest_box
from tests.support.constraints import TYPES, holds, true_constraints
from tests.support.grids import all_grids

ANSWERS_FOR_ANY_RULES = ["mistakes", "ambiguity", "culprits", "redundant"]
ANSWERS_WITH_NO_SEARCH = ["board", "job", "candidates", "canonical", "symmetry"]


def check_definitions(verdict, puzzle, board, solutions_of):
    """Assert that each answer in `verdict` meets its definition.

    `puzzle` and `board` map (row, column) to a value. `solutions_of(givens)` returns the solutions
    of a puzzle, and may stop after two.
    """
    found = solutions_of(puzzle)
    applies = [["culprits"], ["mistakes", "redundant"], ["ambiguity"]][min(len(found), 2)]
    assert [name for name in ANSWERS_FOR_ANY_RULES if getattr(verdict, name) is not None] == applies
    assert verdict.unanswered == []

    def without(givens, cell):
        return {other: value for other, value in givens.items() if other != cell}

    if len(found) == 1:
        assert verdict.mistakes == [(r, c) for r, c in board if board[r, c] != found[0][r][c]]
        assert verdict.redundant == [
            c for c in puzzle if len(solutions_of(without(puzzle, c))) == 1
        ]
    elif not found:
        culprits = {cell: puzzle[cell] for cell in verdict.culprits}
        assert not solutions_of(culprits)
        assert all(solutions_of(without(culprits, cell)) for cell in culprits)
    else:
        size, repair = len(found[0]), {g.cell: g.value for g in verdict.ambiguity.repair}
        assert verdict.ambiguity.cells == [
            (r, c)
            for r, c in product(range(size), repeat=2)
            if (r, c) not in puzzle
            and any(
                solutions_of(puzzle | {(r, c): v}) for v in {*range(1, size + 1)} - {found[0][r][c]}
            )
        ]
        assert len(solutions_of(puzzle | repair)) == 1
        assert all(len(solutions_of(puzzle | without(repair, cell))) > 1 for cell in repair)


def filled(cells, size):
    """Convert a flat list of values to a dict of the filled cells, keyed by (row, column)."""
    return {divmod(index, size): value for index, value in enumerate(cells) if value}


@pytest.mark.parametrize("kind", [None, *(kind for kind in TYPES if kind not in ("entropic", "x"))])
def test_under_each_constraint_on_a_4x4_board(kind):
    rng, seen = random.Random(1), set()
    for _ in range(25):
        grid = rng.choice(all_grids(((0,) * 4,) * 4))
        constraints = true_constraints(kind, grid, rng) if kind else []
        grids = [
            g
            for g in all_grids(((0,) * 4,) * 4)
            if all(holds(c, g, constraints) for c in constraints)
        ]
        share = rng.random() * 0.7
        puzzle = [value * (rng.random() < share) for row in grid for value in row]
        puzzle[rng.randrange(16)] = rng.choice([0, 0, 0, 1, 2, 3, 4])
        board = [value or rng.randrange(5) for value in puzzle]
        verdict = validate(
            board, puzzle=puzzle, rules={"constraints": constraints}, include=ANSWERS_FOR_ANY_RULES
        )
        check_definitions(
            verdict,
            filled(puzzle, 4),
            filled(board, 4),
            lambda givens, grids=grids: [
                g for g in grids if all(g[r][c] == value for (r, c), value in givens.items())
            ],
        )
        seen.add(verdict.solutions)
    assert seen == {"none", "one", "many"}


@pytest.mark.parametrize(
    ("size", "variants"), [(5, True), (6, True), (9, False), (9, True), (12, False)]
)
@pytest.mark.slow
def test_at_other_sizes_and_under_the_other_rules(size, variants):
    """Culprits are too few givens for brute force to solve, so the solver checks those."""
    for job in cases.to_count(size, size, variants, boards=6):

        def solutions_of(givens, rules=job["rules"]):
            grid = [[givens.get((r, c), 0) for c in range(size)] for r in range(size)]
            # Use brute force only where few enough cells are blank for it to be quick.
            if len(givens) >= size * size - 30 - 2 * size - 1 > 0:
                return naive.solutions(grid, squarest_box(size), rules)
            verdict = validate(grid, rules=rules, check="solutions")
            solution = verdict.solution or any_solution(grid, rules)
            return [solution] * ["none", "one", "many"].index(verdict.solutions)

        verdict = validate(job, include=[*ANSWERS_FOR_ANY_RULES, "board"])
        givens = filled([value for row in verdict.board for value in row], size)
        check_definitions(verdict, givens, givens, solutions_of)


def any_solution(grid, rules):
    """Return one solution of an ambiguous grid, found by adding the givens of its repair."""
    ambiguity = validate(grid, rules=rules, include=["ambiguity"]).ambiguity
    repair = {given.cell: given.value for given in ambiguity.repair} if ambiguity else {}
    rows = [[repair.get((r, c), v) for c, v in enumerate(row)] for r, row in enumerate(grid)]
    return validate(rows, rules=rules, check="solutions").solution


def test_culprits_are_a_clash_where_there_is_one_and_nothing_if_the_rules_are_at_fault():
    assert validate(CLASHING, rules={"no_blanks": True}, include=["culprits"]).culprits in (
        [(0, 0), (0, 8)],
        [(0, 8), (7, 8)],
    )
    impossible = {"constraints": [{"type": "equal", "cells": [(0, 0), (0, 1)]}]}
    assert validate(PUZZLE, rules=impossible, include=["culprits"]).culprits == []


def test_a_wrong_value_that_clashes_with_nothing_is_a_mistake():
    verdict = validate("531" + PUZZLE[3:], puzzle=PUZZLE, include=["mistakes"])
    assert (verdict.valid, verdict.solutions, verdict.mistakes) == (True, "one", [(0, 2)])
    assert verdict.is_problem
    assert not validate(PUZZLE, include=None).is_problem


@pytest.mark.parametrize("size", [4, 9, 16, 25])
def test_empty_full_and_nearly_empty_boards_end_with_all_that_the_budget_covers(size):
    grid = solved_grid(size, random.Random(1))
    sparse = [value * (index % (size + 2) == 0) for index, value in enumerate(grid)]
    boards = [[0] * size**2, sparse, grid, [1] * size**2]
    empty, nearly, full, clashing = validate_many(boards, include=INCLUDES)
    for row in empty, nearly:
        assert row.solutions == "many"
        assert row.unanswered == ([] if row.ambiguity else ["ambiguity"])
        assert row.ambiguity or size > 9
    assert (full.mistakes, len(full.redundant), full.hint) == ([], size**2, None)
    assert (len(clashing.culprits), clashing.unanswered) == (2, [])


def test_two_values_that_can_be_swapped_on_a_large_board_are_open():
    grid = solved_grid(25, random.Random(1))
    two_ways = [0 if value < 3 or index % 4 == 0 else value for index, value in enumerate(grid)]
    cells = validate(two_ways, include=["ambiguity"]).ambiguity.cells
    assert {divmod(index, 25) for index, value in enumerate(grid) if value < 3} <= set(cells)


def test_what_the_budget_does_not_cover_is_null_and_named():
    unknown = validate(HARD[0], include=INCLUDES, budget=1)
    # A `score` needs a reply, and so does not apply.
    assert {*unknown.unanswered} == {*INCLUDES} - {*ANSWERS_WITH_NO_SEARCH, "score"}
    assert [
        name for name in INCLUDES if getattr(unknown, name) is not None
    ] == ANSWERS_WITH_NO_SEARCH
    counted = validate(PUZZLE, include=["mistakes", "redundant"], budget=1)
    assert (counted.mistakes, counted.redundant, counted.unanswered) == ([], None, ["redundant"])
    assert validate("." * 625, include=["difficulty", "hint"], budget=1).unanswered == []


def test_only_what_was_asked_for_is_in_the_json():
    plain, asked = validate(SMALL), validate(SMALL, include=["canonical", "board", "board"])
    assert plain.hint is plain.unanswered is asked.hint is asked.solutions is None
    assert json.loads(asked.model_dump_json()) == plain.model_dump(mode="json") | {
        "board": rows_of([*map(int, SMALL)], 4),
        "canonical": SMALL,
        "unanswered": [],
    }
    rows, adapter = (
        list(validate_many([PUZZLE, "." * 16, "bad"], include=INCLUDES)),
        TypeAdapter(list[Row]),
    )
    assert adapter.validate_json(adapter.dump_json(rows, warnings="error")) == rows
    assert Verdict.model_validate(plain.model_dump() | {"from_a_newer_release": 1}) == plain


def test_include_implies_counting_unless_it_needs_none():
    checks = {name: Job(board=SOLVED, include=[name]).check for name in INCLUDES}
    assert [name for name in checks if checks[name] == "rules"] == ANSWERS_WITH_NO_SEARCH
    with pytest.raises(MalformedJob, match="'mistakes'") as caught:
        validate(SOLVED, include=["board", "mistake"])
    assert caught.value.pointer == "/include/1"


def test_a_batch_has_each_answer_as_a_column():
    boards = [PUZZLE, "bad", CLASHING, as_text([0] * 16)]
    results = validate_many(boards, include=INCLUDES)
    table, rows = results.to_arrow().to_pydict(), [row.model_dump(mode="json") for row in results]
    table["job"] = [text and json.loads(text) for text in table["job"]]
    for name in *INCLUDES, "unanswered":
        assert table[name] == results.included[name] == [row.get(name) for row in rows]


@pytest.mark.parametrize("boards", [[], ["bad"]])
def test_the_columns_are_the_same_with_no_board_to_judge(boards):
    table, usual = (validate_many(each, include=INCLUDES).to_arrow() for each in (boards, [PUZZLE]))
    assert table.schema == usual.schema


@pytest.mark.parametrize("slices", [0, 3, 40])
def test_when_the_time_is_up_the_leading_rows_have_all_their_answers(slices):
    boards, calls = ["." * 81, "bad", *[PUZZLE, "." * 16, CLASHING] * 5], iter(range(10**6))
    batch = Job(boards=boards, include=INCLUDES)
    rows = list(judge(batch, boards, budget=300_000, time_is_up=lambda: next(calls) >= slices * 4))
    assert 0 < len(rows) < len(boards)
    assert rows == validate_many(boards, include=INCLUDES)[: len(rows)]
