"""Random jobs of every size and under every rule, and what brute force says of them."""

import random

from tests.support import naive
from tests.support.boards import as_text, solved_grid, true_cage

PRIMES = (5, 7, 11, 13, 17, 19, 23)


def rows_of(cells, size):
    return [cells[start : start + size] for start in range(0, len(cells), size)]


def squarest_box(size):
    return max((rows, size // rows) for rows in range(1, 6) if size % rows == 0 and rows**2 <= size)


def random_cells(size, rng):
    """Anything from a solved grid to noise."""
    if size in PRIMES:
        cells = [(row + column) % size + 1 for row in range(size) for column in range(size)]
    else:
        cells = solved_grid(size, rng)
    blanks, slips = rng.choice([0, 0.5, 0.95]), rng.choice([0, 1, 3, size * size])
    for _ in range(slips):
        cells[rng.randrange(len(cells))] = rng.randint(1, size)
    return [0 if rng.random() < blanks else value for value in cells]


def random_rules(size, rng, variants):
    def some_cells():
        return [divmod(cell, size) for cell in rng.sample(range(size**2), rng.randint(1, size))]

    rules = {}
    if size in PRIMES or (variants and rng.random() < 0.3):
        rules["regions"] = rng.sample(list(range(size)) * size, size**2)
    if variants:
        flags = ("diagonal", "anti_knight", "anti_king", "no_blanks")
        rules |= {name: rng.random() < 0.4 for name in flags}
        rules["groups"] = [some_cells() for _ in range(rng.randrange(3))]
        rules["cages"] = [
            {"cells": some_cells(), "sum": rng.choice([None, rng.randint(1, 2 * size)])}
            for _ in range(rng.randrange(4))
        ]
    return rules


def to_check(size, seed, variants, with_puzzle, boards=3):
    """Jobs under one rule set."""
    rng = random.Random(seed)
    rules = random_rules(size, rng, variants)
    return [
        {
            "board": as_text(random_cells(size, rng)),
            "puzzle": as_text(random_cells(size, rng)) if with_puzzle else None,
            "rules": rules,
        }
        for _ in range(boards)
    ]


def to_count(size, seed, variants, boards=4):
    """Jobs under rules that one grid meets, with few enough blanks for brute force."""
    rng, rules = random.Random(seed), {"check": "solutions", "rules": {}}
    if size in PRIMES:
        grid = [(row + column) % size + 1 for row in range(size) for column in range(size)]
    else:
        grid = solved_grid(size, rng)
    if size in PRIMES or (variants and rng.random() < 0.3):
        labels = {value: rng.sample(range(size), size) for value in range(1, size + 1)}
        rules["rules"]["regions"] = [labels[value].pop() for value in grid]
    if variants:
        rules["rules"]["groups"] = [true_cage(grid, size, rng.randint(1, size), rng)["cells"]]
        rules["rules"]["cages"] = [
            true_cage(grid, size, rng.randint(1, 4), rng) for _ in range(size)
        ]
    jobs = []
    for _ in range(boards):
        pair = rng.sample(range(1, size + 1), rng.choice([0, 2]))  # These two can swap places.
        cells = [0 if value in pair else value for value in grid]
        for cell in rng.sample(range(size**2), min(size**2 // 2, 30)):
            cells[cell] = 0
        if rng.random() < 0.3:
            cells[rng.randrange(size**2)] = rng.randint(1, size)
        jobs.append({"board": as_text(cells), **rules})
    return jobs


def expected(job):
    """The verdict by brute force, in the form that `comparable` gives."""
    size = round(len(job["board"]) ** 0.5)
    grid, puzzle = (_grid(job.get(field), size) for field in ("board", "puzzle"))
    found = naive.conflicts(grid, squarest_box(size), puzzle, job["rules"])
    complete, solutions, solution = "." not in job["board"], None, None
    if job.get("check") == "solutions":
        first_two = naive.solutions(puzzle or grid, squarest_box(size), job["rules"])
        solutions = ["none", "one", "many"][len(first_two)]
        solution = first_two[0] if solutions == "one" else None
    return [
        not found,
        complete,
        complete and not found,
        sorted(found, key=repr),
        solutions,
        solution,
    ]


def comparable(verdict):
    found = [(c.rule, c.index, c.value, tuple(map(tuple, c.cells))) for c in verdict.conflicts]
    flags = [verdict.valid, verdict.complete, verdict.solved]
    return [*flags, sorted(found, key=repr), verdict.solutions, verdict.solution]


def _grid(text, size):
    return text and rows_of([".123456789ABCDEFGHIJKLMNOP".index(mark) for mark in text], size)
