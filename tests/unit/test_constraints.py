"""Compares each type of constraint with an independent definition in tests/support."""

import random
from itertools import product

import numpy as np
import pytest

from sudokuq import MalformedJob, Rules, validate, validate_many
from sudokuq.constraints import CONSTRAINT_TYPES
from sudokuq.core.solutions import ANSWERS, MAX_BUDGET, UNKNOWN, SearchLimits
from sudokuq.core.solver import sat
from sudokuq.core.solver.model import model_of
from sudokuq.models.rules import rule_set
from tests.support import corpus
from tests.support.boards import solved_grid
from tests.support.cases import rows_of
from tests.support.constraints import (
    TYPES,
    holds,
    random_constraint,
    true_constraints,
    unmarked_pairs,
)
from tests.support.grids import all_grids


def at_sizes(*sizes):
    pairs = [(k, n) for k, n in product(TYPES, sizes) if k != "entropic" or n % 3 == 0]
    return pytest.mark.parametrize(("kind", "size"), pairs)


def a_grid(size, rng):
    return rows_of(solved_grid(size, rng), size)


def broken(verdict):
    return [conflict for conflict in verdict.conflicts if conflict.rule in TYPES]


def test_every_kind_has_a_definition():
    assert sorted(CONSTRAINT_TYPES) == sorted(TYPES)
    assert len(CONSTRAINT_TYPES) == 25


@at_sizes(4, 6, 9, 16)
def test_it_is_exact_on_full_boards(kind, size):
    rng, seen = random.Random(size), set()
    for _ in range(12):
        grid = a_grid(size, rng)
        constraints = [*true_constraints(kind, grid, rng), random_constraint(kind, grid, rng)]
        grids = [grid, a_grid(size, rng), rows_of(rng.choices(range(1, size + 1), k=size**2), size)]
        rows = validate_many(grids, rules={"constraints": constraints})
        for each, row in zip(grids, rows, strict=True):
            expected = []
            for index, constraint in enumerate(constraints):
                if constraint["type"] == "no_unmarked":
                    expected += [(index, p) for p in unmarked_pairs(constraint, each, constraints)]
                elif not holds(constraint, each):
                    expected.append((index, constraint["cells"] + constraint.get("circle", [])))
            assert [c.index for c in broken(row)] == [index for index, _ in expected]
            for conflict, (index, cells) in zip(broken(row), expected, strict=True):
                assert conflict.rule == constraints[index]["type"]
                assert 0 < len(conflict.cells) == len(set(conflict.cells) & set(cells))
            seen |= {index in dict(expected) for index in range(len(constraints))}
    assert seen == {True, False} or (kind, size) == ("x", 4)


@at_sizes(4, 6, 9, 12, 25)
def test_no_part_of_a_solution_raises_an_alarm(kind, size):
    rng, numbers = random.Random(size), np.random.default_rng(size)
    for _ in range(12 if size < 25 else 2):
        grid = a_grid(size, rng)
        parts = np.array(grid) * (numbers.random((60, size, size)) < numbers.random((60, 1, 1)))
        rules = {"constraints": true_constraints(kind, grid, rng)}
        assert validate_many(parts, rules=rules).valid.all(), rules


def count_by_sat(rules, puzzle):
    size = len(puzzle)
    model, solution = (
        model_of(rule_set(Rules.parse(rules), size), 10**6),
        np.zeros(size**2, np.uint8),
    )
    *_, answer = (
        UNKNOWN,
        *sat.search(model, np.array(puzzle, np.uint8).ravel(), SearchLimits(10**5), solution),
    )
    return ANSWERS[answer], rows_of(solution.tolist(), size) if ANSWERS[answer] == "one" else None


SPARSE = {
    4: ((0, 0, 0, 0), (0, 0, 0, 0), (0, 3, 0, 0), (0, 0, 0, 0)),
    6: (
        (1, 0, 0, 4, 0, 0),
        (0, 5, 0, 0, 0, 3),
        (0, 0, 1, 0, 0, 0),
        (5, 0, 0, 0, 0, 0),
        (0, 0, 0, 0, 4, 0),
        (0, 0, 0, 0, 0, 2),
    ),
}


@at_sizes(4, 6)
@pytest.mark.slow
def test_the_search_and_sat_both_count_as_brute_force_does(kind, size):
    rng, puzzle, seen = random.Random(size), SPARSE[size], set()
    grids = all_grids(puzzle)
    for trial in range(18):
        grid, constraints = rng.choice(grids), []
        for each in [kind] * (1 + trial % 6 * 2) + rng.sample(TYPES[:10], trial % 2):
            if (each, size) != ("x", 4) and (each != "no_unmarked" or not constraints):
                constraints += true_constraints(each, grid, rng)
        if trial % 3 == 0:
            constraints.append(random_constraint(kind, grid, rng))
        right = [g for g in grids if all(holds(c, g, constraints) for c in constraints)]
        expected = (
            ["none", "one", "many"][min(len(right), 2)],
            right[0] if len(right) == 1 else None,
        )
        rules = {"constraints": constraints}
        verdict = validate(puzzle, rules=rules, check="solutions")
        assert (verdict.solutions, verdict.solution) == expected == count_by_sat(rules, puzzle), (
            rules
        )
        seen.add(verdict.solutions)
    assert len(seen) > 1


def test_neighbouring_little_killers_are_counted_as_brute_force_does():
    rng, grids, seen = random.Random(1), all_grids(SPARSE[6]), set()
    for trial in range(40):
        grid, shifts = rng.choice(grids), rng.sample(range(6), 3 + trial % 3)
        lines = [[(row, (row + shift) % 6) for row in range(6)] for shift in shifts]
        totals = [
            sum(grid[r][c] for r, c in line) + trial % 2 * rng.randint(-6, 6) for line in lines
        ]
        constraints = [
            {"type": "little_killer", "cells": line, "sum": total}
            for line, total in zip(lines, totals, strict=True)
        ]
        right = sum(all(holds(c, g) for c in constraints) for g in grids)
        verdict = validate(SPARSE[6], rules={"constraints": constraints}, check="solutions")
        assert verdict.solutions == ["none", "one", "many"][min(right, 2)], constraints
        seen.add(verdict.solutions)
    assert len(seen) == 3


@pytest.mark.parametrize("size", [9, 12, 16, 25])
def test_all_kinds_together_with_the_other_rules_keep_their_solution(size):
    rng = random.Random(size)
    grid = a_grid(size, rng)
    kinds = [kind for kind in TYPES if kind != "entropic" or size % 3 == 0]
    rules = {
        "constraints": [c for kind in kinds for c in true_constraints(kind, grid, rng)],
        "cages": [{"cells": [[0, 0], [0, 1]], "sum": grid[0][0] + grid[0][1]}],
    }
    puzzle = [[0] * size, *([0, *row[1:]] for row in grid[1:])]
    assert validate(puzzle, rules=rules, check="solutions").solution == grid


ROW = [(0, column) for column in range(9)]


@pytest.mark.parametrize(
    ("start", "constraint", "at_fault", "total"),
    [
        ("2.3", {"type": "even"}, [2], None),
        ("3.4", {"type": "equal"}, [0, 2], None),
        ("15.3", {"type": "thermo"}, [1, 3], None),
        ("9..", {"type": "thermo"}, [0], None),
        ("..2", {"type": "thermo"}, [2], None),
        ("3..4", {"type": "thermo"}, [3], None),
        (".5.", {"type": "whisper"}, [1], None),
        ("5.", {"type": "black_dot"}, [0, 1], None),
        ("1.", {"type": "greater"}, [0, 1], None),
        ("45.", {"type": "arrow", "circle": ROW[:1], "cells": ROW[1:3]}, [0, 1, 2], 5),
        (".73.", {"type": "whisper"}, [1, 2], None),
        ("1.4", {"type": "renban"}, [0, 2], None),
        ("1..2", {"type": "palindrome"}, [0, 3], None),
        ("3.75", {"type": "between"}, [0, 2, 3], None),
        ("53.7.", {"type": "between"}, [0, 1, 3], None),
        (
            ".12.34.",
            {"type": "zipper", "cells": [ROW[at] for at in (0, 1, 2, 5, 4, 6)]},
            [1, 2, 5, 4],
            None,
        ),
        ("..31.9", {"type": "region_sum", "cells": ROW[2:6]}, [2, 3, 4, 5], None),
        ("1.3", {"type": "entropic"}, [0, 2], None),
        ("1.4", {"type": "modular"}, [0, 2], None),
        ("7.", {"type": "v"}, [0, 1], 7),
        ("78.", {"type": "little_killer", "sum": 12}, [0, 1, 2], 15),
        (".18.9.", {"type": "sandwich", "sum": 7}, [1, 2, 3, 4], 8),
        ("39..", {"type": "x_sum", "sum": 10}, [0, 1, 2], 12),
        ("123.", {"type": "skyscraper", "count": 2}, [0, 1, 2, 3], None),
        ("9...", {"type": "skyscraper", "count": 2}, [0, 1, 2, 3], None),
        ("123.", {"type": "quadruple", "values": [4, 5]}, [0, 1, 2, 3], None),
    ],
)
def test_it_catches_on_a_partly_filled_board_what_a_person_sees(start, constraint, at_fault, total):
    rules = {"constraints": [{"cells": ROW[: len(start)]} | constraint]}
    (conflict,) = validate(start.ljust(81, "."), rules=rules).conflicts
    assert (conflict.cells, conflict.value) == ([ROW[at] for at in at_fault], total)


def test_a_region_sum_loop_has_no_ends():
    loop = {"type": "region_sum", "cells": [(0, 2), (0, 3), (1, 3), (1, 2), (0, 2)]}
    boards = [start.ljust(81, ".") for start in ("..12.......43", "..12.......53")]
    assert validate_many(boards, rules={"constraints": [loop]}).valid.tolist() == [True, False]


@pytest.mark.parametrize(
    ("constraint", "pointer", "words"),
    [
        ({"type": "thermo", "cells": [[0, 0], [0, 4]]}, "/cells/1", "off the board"),
        ({"type": "thermo", "cells": [[0, 0], [0, 0]]}, "/cells/1", "listed twice"),
        ({"type": "thermo", "cells": [[0, 0]]}, "/cells", "at least 2"),
        ({"type": "thermo", "cells": [*ROW[:4], [1, 0]]}, "/cells", "at most 4"),
        ({"type": "white_dot", "cells": ROW[:3]}, "/cells", "at most 2"),
        ({"type": "white_dot", "cells": ROW[:2], "difference": 4}, "/difference", "out of range"),
        ({"type": "x", "cells": ROW[:2], "sum": 10}, "/sum", "unknown field"),
        ({"type": "between", "cells": ROW[:2]}, "/cells", "at least 3"),
        ({"type": "entropic", "cells": ROW[:3]}, "/type", "no thirds"),
        ({"type": "arrow", "cells": ROW[:2]}, "/circle", "required"),
        ({"type": "arrow", "cells": ROW[:2], "circle": [[-1, 0]]}, "/circle/0", "off the board"),
        ({"type": "candidates", "cells": ROW[:1], "values": [1, 5]}, "/values/1", "out of range"),
        ({"type": "quadruple", "cells": ROW[:1], "values": [1, 2]}, "/values", "more values"),
        ({"type": "no_unmarked", "of": ["thermo"]}, "/of/0", "white_dot"),
        ({"type": "Thermo", "cells": ROW[:2]}, "/type", "must be one of even, odd"),
        ({"cells": ROW[:2]}, "/type", "is missing"),
        ("thermo", "", "must be a JSON object"),
    ],
)
def test_nonsense_is_malformed_with_a_pointer(constraint, pointer, words):
    with pytest.raises(MalformedJob, match=words) as caught:
        validate("." * 16, rules={"constraints": [{"type": "odd", "cells": ROW[:1]}, constraint]})
    assert caught.value.pointer == f"/rules/constraints/1{pointer}"


@pytest.mark.parametrize(
    ("constraint", "most"),
    [
        ({"type": "odd", "cells": ROW[:1]}, 2_000),
        ({"type": "odd", "cells": ROW[:5]}, 1_000),
        ({"type": "no_unmarked", "of": ["x"]}, 4),
    ],
)
def test_there_are_limits_on_constraints_and_their_cells(constraint, most):
    assert validate("." * 81, rules={"constraints": [constraint] * most}).valid
    with pytest.raises(MalformedJob) as caught:
        validate("." * 81, rules={"constraints": [constraint] * (most + 1)})
    assert caught.value.pointer == "/rules/constraints"


def test_encoding_draws_on_the_budget_whether_or_not_it_was_done_before():
    grid = a_grid(25, random.Random(1))
    lines = [
        {"type": "x_sum", "cells": [(r, c) for c in range(25)], "sum": sum(row[: row[0]])}
        for r, row in enumerate(grid[:6])
    ]
    job = {"board": [*grid[:24], [0] * 25], "rules": {"constraints": lines}, "check": "solutions"}
    settled = validate_many([grid, grid[::-1]], rules=job["rules"], check="solutions", budget=25)
    assert [(row.solutions, row.solution) for row in settled] == [("one", grid), ("none", None)]
    answers = [validate(job, budget=budget).solutions for budget in (25, MAX_BUDGET, 25)]
    assert answers == ["unknown", "one", "unknown"]


@pytest.mark.parametrize("case", corpus.cases("variants.jsonl"), ids=lambda case: case["name"])
def test_a_whole_puzzle(case):
    """A hard puzzle may use up its budget without an answer. The benchmarks count those."""
    job, solution = case["job"], case.get("a_solution")
    assert not solution or validate(job, board=solution, puzzle=job["board"], check="rules").solved
    verdict = validate(job, budget=30_000 if case.get("hard") else None)
    if case["solutions"] and not (case.get("hard") and verdict.solutions == "unknown"):
        assert verdict.solutions == case["solutions"]
    if verdict.solution and solution:
        assert verdict.solution == rows_of([*map(int, solution)], len(verdict.solution))
