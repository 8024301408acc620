"""Checks solution counts against enumeration, brute force and public puzzle collections."""

import random
from collections import Counter
from itertools import chain, combinations, permutations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sudokuq import Rules, validate, validate_many
from sudokuq.core.solutions import ANSWERS, ONE, SearchLimits
from sudokuq.core.solver import sat
from sudokuq.core.solver.model import model_of
from sudokuq.models.rules import rule_set
from tests.support import cases, corpus
from tests.support.boards import as_text, solved_grid, true_cage

NONE, MANY = ("none", None), ("many", None)
CELLS = list(product(range(4), repeat=2))
LATIN_SQUARES = [
    dict(zip(CELLS, (value for row in rows for value in row), strict=True))
    for rows in permutations(permutations(range(1, 5)), 4)
    if all(len(set(column)) == 4 for column in zip(*rows, strict=True))
]


def count(rules, puzzles):
    """Return (answer, solution) for each puzzle. The solution is None unless it is unique."""
    rows = validate_many([*map(as_text, puzzles)], rules=rules, check="solutions")
    return [(row.solutions, row.solution and bytes(chain(*row.solution))) for row in rows]


def count_by_sat(rules, puzzle):
    """Return (answer, solution) from SAT alone, which such easy puzzles would never reach."""
    size = round(len(puzzle) ** 0.5)
    solution = np.zeros(len(puzzle), np.uint8)
    model = model_of(rule_set(Rules(**rules), size), 10**6)
    *_, answer = sat.search(model, np.frombuffer(puzzle, np.uint8), SearchLimits(10_000), solution)
    return ANSWERS[answer], solution.tobytes() if answer == ONE else None


def must_differ(a, b, rules):
    """Return whether `rules` make two cells of a 4×4 Latin square differ. It uses no core code."""
    distance = sorted((abs(a[0] - b[0]), abs(a[1] - b[1])))
    if "regions" in rules:
        box_a, box_b = (rules["regions"][4 * row + column] for row, column in (a, b))
    else:
        box_a, box_b = ((row // 2, column // 2) for row, column in (a, b))
    listed = [*rules.get("groups", ()), *(cage["cells"] for cage in rules.get("cages", ()))]
    return (
        box_a == box_b
        or (rules.get("diagonal") and ((a[0], b[0]) == (a[1], b[1]) or sum(a) == sum(b) == 3))
        or (rules.get("anti_knight") and distance == [1, 2])
        or (rules.get("anti_king") and distance[1] == 1)
        or any(a in cells and b in cells for cells in listed)
    )


def enumerate_grids(rules):
    """Return every solved 4×4 grid that satisfies `rules`."""
    pairs = [pair for pair in combinations(CELLS, 2) if must_differ(*pair, rules)]
    sums = [(cage["sum"], cage["cells"]) for cage in rules.get("cages", ()) if cage["sum"]]
    return [
        bytes(square.values())
        for square in LATIN_SQUARES
        if all(square[a] != square[b] for a, b in pairs)
        and all(sum(square[cell] for cell in cells) == total for total, cells in sums)
    ]


def count_by_enumeration(grids, puzzle):
    """Return the expected (answer, solution), given all the grids that the rules allow."""
    fits = [grid for grid in grids if all(p in (0, g) for p, g in zip(puzzle, grid, strict=True))]
    return ("one", fits[0]) if len(fits) == 1 else MANY if fits else NONE


def with_blanks(grid, share, rng):
    """Return `grid` with each value kept with probability `share`, and otherwise blanked."""
    return bytes(value if rng.random() < share else 0 for value in grid)


@st.composite
def variants(draw):
    """Draw 4×4 rules and puzzles.

    The rules are fitted to a grid, because random ones are rarely solvable.
    """
    rng = random.Random(draw(st.integers(0, 2**32)))
    flags = draw(st.sets(st.sampled_from(["diagonal", "anti_knight", "anti_king"])))
    rules = dict.fromkeys(flags, True)
    grid = rng.choice(enumerate_grids(rules) or enumerate_grids({}))
    if draw(st.booleans()):
        labels = {value: rng.sample(range(4), 4) for value in range(1, 5)}
        rules["regions"] = [labels[value].pop() for value in grid]
    lengths = st.lists(st.integers(1, 4), max_size=3)
    rules["groups"] = [true_cage(grid, 4, length, rng)["cells"] for length in draw(lengths)]
    rules["cages"] = [
        cage | rng.choice([{}, {}, {}, {"sum": None}, {"sum": rng.randint(1, 10)}])
        for cage in (true_cage(grid, 4, length, rng) for length in draw(lengths))
    ]
    puzzles = [bytes(16), grid, *(with_blanks(grid, rng.random() * 0.6, rng) for _ in range(14))]
    puzzles += [with_blanks(rng.choices(range(1, 5), k=16), 0.2, rng) for _ in range(8)]
    return rules, puzzles


@settings(max_examples=100)
@given(variants())
def test_counts_agree_with_enumeration_under_any_variants(variant):
    rules, puzzles = variant
    grids = enumerate_grids(rules)
    expected = [count_by_enumeration(grids, puzzle) for puzzle in puzzles]
    assert count(rules, puzzles) == expected
    assert [count(rules, [puzzle])[0] for puzzle in puzzles] == expected
    assert [count_by_sat(rules, puzzle) for puzzle in puzzles[:4]] == expected[:4]


@pytest.mark.parametrize("size", range(4, 26))
@settings(max_examples=4)
@given(seed=st.integers(0, 2**32), with_variants=st.booleans())
def test_counts_agree_with_brute_force_at_every_size(size, seed, with_variants):
    jobs = cases.to_count(size, seed, with_variants)
    assert [cases.comparable(validate(job)) for job in jobs] == [*map(cases.expected, jobs)]


@given(st.integers(0, 2**32))
def test_the_three_searches_agree_on_classic_puzzles(seed):
    rng = random.Random(seed)
    grid = solved_grid(9, rng)
    puzzles = [bytearray(with_blanks(grid, rng.uniform(0.2, 0.55), rng)) for _ in range(8)]
    for puzzle in puzzles[:4]:
        puzzle[rng.randrange(81)] = rng.randint(1, 9)
    harmless_rule = {"groups": [[(0, 0)]]}  # Changes no answer, but selects the general search.
    expected = [count_by_sat({}, bytes(puzzle)) for puzzle in puzzles]
    assert count({}, puzzles) == count(harmless_rule, puzzles) == expected


@pytest.mark.parametrize("size", [4, 6, 9])
def test_a_cage_admits_exactly_the_values_that_make_its_sum(size):
    for length in (1, 2, 3, size - 1, size):
        choices = list(combinations(range(1, size + 1), length))
        for total in range(1, size * (size + 1) // 2 + 1, 1 if size < 9 else 4):
            rules = {"cages": [{"sum": total, "cells": [(0, column) for column in range(length)]}]}
            puzzles = [bytes(values).ljust(size * size, b"\0") for values in choices]
            expected = [MANY if sum(values) == total else NONE for values in choices]
            assert count(rules, puzzles) == expected
            assert [count_by_sat(rules, puzzle) for puzzle in puzzles[::7]] == expected[::7]
            assert count(rules, [bytes(size * size)]) == [MANY if MANY in expected else NONE]


def shifted_grid(size, height):
    """Return a solved grid whose rows are rotations of 1 to n, for boxes of `height` rows."""
    width = size // height
    return bytes(
        (width * (row % height) + row // height + column) % size + 1
        for row, column in product(range(size), repeat=2)
    )


@pytest.mark.parametrize(("size", "height"), [(6, 2), (9, 3), (12, 3), (16, 4), (25, 5)])
def test_backtracking_and_sat_agree_at_every_size(size, height):
    rng, rules, grid = random.Random(size), {}, shifted_grid(size, height)
    puzzles = [with_blanks(grid, rng.uniform(0.45, 0.85), rng) for _ in range(20)]
    puzzles += [bytes([grid[1]]) + puzzle[1:] for puzzle in puzzles[:5]]
    counts = count(rules, puzzles)
    assert counts == [count_by_sat(rules, puzzle) for puzzle in puzzles]
    assert set(counts) == {NONE, ("one", grid), MANY}


@pytest.mark.parametrize("size", [5, 7])
def test_a_jigsaw_of_prime_size_goes_from_many_solutions_to_one(size):
    rng = random.Random(size)
    grid = bytes((row + column) % size + 1 for row, column in product(range(size), repeat=2))
    labels = {value: rng.sample(range(size), size) for value in range(1, size + 1)}
    rules = {"regions": [labels[value].pop() for value in grid]}
    order = rng.sample(range(size * size), size * size)
    puzzles = [
        bytes(value if rank < givens else 0 for value, rank in zip(grid, order, strict=True))
        for givens in range(size * size + 1)
    ]
    counts = count(rules, puzzles)
    many = counts.count(MANY)
    assert 0 < many < size * size // 2
    assert counts[many:] == [("one", grid)] * (len(puzzles) - many)


def test_a_sum_decides_between_two_grids_among_many_large_cages():
    rng, grid = random.Random(0), shifted_grid(25, 5)
    swapped = bytes({1: 2, 2: 1}.get(value, value) for value in grid)
    puzzle = bytes(value if value > 2 else 0 for value in grid)
    listed = [true_cage(grid, 25, 12, rng)["cells"] for _ in range(200)]
    for solution in grid, swapped:
        totals = [sum(solution[row * 25 + column] for row, column in cells) for cells in listed]
        rules = {
            "cages": [
                {"sum": total, "cells": cells} for total, cells in zip(totals, listed, strict=True)
            ]
        }
        assert count(rules, [puzzle]) == [count_by_sat(rules, puzzle)] == [("one", solution)]


@pytest.mark.parametrize("size", [4, 9, 16, 25])
def test_an_empty_board_has_many_solutions(size):
    assert validate("." * size**2, check="solutions").solutions == "many"


def generated_puzzles():
    """Return puzzles made from every 97th subset of one 4×4 grid, and their expected counts."""
    grids = enumerate_grids({})
    puzzles = [
        bytes(value * (chosen >> cell & 1) for cell, value in enumerate(grids[100]))
        for chosen in range(0, 2**16, 97)
    ]
    return [*map(as_text, puzzles)], Counter(count_by_enumeration(grids, p)[0] for p in puzzles)


PUBLIC_COUNTS = {
    "tdoku_test_puzzles.txt": {"one": 18, "none": 10, "many": 15},
    "d1_4x4_test.csv": {"one": 376, "many": 124},
    "17clue.txt": {"one": 1000},
    "diabolical.txt": {"one": 1000},
    "top95.txt": {"one": 95},
    "hardest375.txt": {"one": 375},
}


def public_puzzles(file):
    """Return the first board on each line of a public file, and the expected counts."""
    lines = file.read_text().replace(":", " ").replace(",", " ").splitlines()
    boards = [[word for word in line.split() if len(word) in (16, 81)] for line in lines]
    return [words[0] for words in boards if words], PUBLIC_COUNTS[file.name]


@pytest.mark.parametrize(
    "file", [None, *corpus.board_files(*PUBLIC_COUNTS)], ids=lambda f: f.name if f else "generated"
)
def test_a_collection_has_its_known_counts_and_valid_solutions(file):
    texts, expected = public_puzzles(file) if file else generated_puzzles()
    results = validate_many(texts, check="solutions")
    assert Counter(results.solutions) == expected
    unique = [row for row in results if row.solution]
    answers, puzzles = [row.solution for row in unique], [texts[row.index] for row in unique]
    assert validate_many(answers, puzzles).solved.all()
