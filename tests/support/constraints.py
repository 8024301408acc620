"""Each constraint's definition on a full board, written apart from the core, and random ones."""

from itertools import groupby, pairwise, product

from tests.support.cases import squarest_box


def _windows(values, length):
    return [values[at : at + length] for at in range(len(values) - length + 1)]


def _sandwich(v, n, c):
    if 1 not in v or n not in v:
        return False
    first, last = sorted([v.index(1), v.index(n)])
    return sum(v[first + 1 : last]) == c["sum"]


def _zipper(v, n, c):
    sums = {v[at] + v[-1 - at] for at in range(len(v) // 2)}
    return len(sums | ({v[len(v) // 2]} if len(v) % 2 else set())) == 1


def _modular(v, n, c):
    m = c.get("modulus", 3)
    return all(len({x % m for x in w}) == len(w) for w in _windows(v, m) or [v])


# Each takes the values of the cells, the size, and the constraint.
ON_VALUES = {
    "even": lambda v, n, c: all(x % 2 == 0 for x in v),
    "odd": lambda v, n, c: all(x % 2 for x in v),
    "candidates": lambda v, n, c: set(v) <= set(c["values"]),
    "equal": lambda v, n, c: len(set(v)) == 1,
    "thermo": lambda v, n, c: v == sorted(set(v)),
    "whisper": lambda v, n, c: all(
        abs(a - b) >= c.get("difference", (n + 1) // 2) for a, b in pairwise(v)
    ),
    "renban": lambda v, n, c: sorted(v) == list(range(min(v), min(v) + len(v))),
    "palindrome": lambda v, n, c: v == v[::-1],
    "between": lambda v, n, c: all(v[0] < x < v[-1] or v[0] > x > v[-1] for x in v[1:-1]),
    "zipper": _zipper,
    "entropic": lambda v, n, c: all(
        len({(3 * x - 1) // n for x in w}) == len(w) for w in _windows(v, 3) or [v]
    ),
    "modular": _modular,
    "white_dot": lambda v, n, c: max(v) - min(v) == c.get("difference", 1),
    "black_dot": lambda v, n, c: max(v) == min(v) * c.get("ratio", 2),
    "x": lambda v, n, c: sum(v) == 10,
    "v": lambda v, n, c: sum(v) == 5,
    "greater": lambda v, n, c: v[0] > v[1],
    "little_killer": lambda v, n, c: sum(v) == c["sum"],
    "sandwich": _sandwich,
    "x_sum": lambda v, n, c: v[0] <= len(v) and sum(v[: v[0]]) == c["sum"],
    "skyscraper": lambda v, n, c: sum(x == max(v[: i + 1]) for i, x in enumerate(v)) == c["count"],
    "quadruple": lambda v, n, c: all(v.count(x) >= c["values"].count(x) for x in c["values"]),
}
TYPES = [*ON_VALUES, "arrow", "region_sum", "no_unmarked"]
ROW_HEAD = ["white_dot", "black_dot", "x", "v"]


def holds(constraint, grid, constraints=()):
    size, kind = len(grid), constraint["type"]
    if kind == "no_unmarked":
        return not unmarked_pairs(constraint, grid, constraints)
    values = [grid[r][c] for r, c in constraint["cells"]]
    if kind == "arrow":
        circle = [grid[r][c] for r, c in constraint["circle"]]
        return sum(values) == sum(x * 10**power for power, x in enumerate(circle[::-1]))
    if kind == "region_sum":
        height, width = squarest_box(size)
        runs = groupby(constraint["cells"], lambda cell: (cell[0] // height, cell[1] // width))
        sums = [sum(grid[r][c] for r, c in run) for _, run in runs]
        if constraint["cells"][0] == constraint["cells"][-1]:
            sums = [sums[0] + sums[-1] - values[0], *sums[1:-1]]
        return len(set(sums)) == 1
    return ON_VALUES[kind](values, size, constraint)


def unmarked_pairs(constraint, grid, constraints):
    size, found = len(grid), []
    for r, c, (down, across) in product(range(size), range(size), [(0, 1), (1, 0)]):
        pair = [(r, c), (r + down, c + across)]
        if max(pair[1]) < size:
            marks = {m["type"] for m in constraints if sorted(m.get("cells", ())) == pair}
            families = [
                ROW_HEAD[:2] if kind in ROW_HEAD[:2] else ROW_HEAD[2:] for kind in constraint["of"]
            ]
            if any(
                holds({"type": kind, "cells": pair}, grid) and not marks & set(family)
                for kind, family in zip(constraint["of"], families, strict=True)
            ):
                found.append(pair)
    return found


def _some_cells(size, count, rng, may_repeat):
    """Part of a row or a column, or anywhere."""
    line = rng.randrange(size)
    everywhere = [*product(range(size), repeat=2)]
    pool = rng.choice(
        [everywhere, everywhere, everywhere[line * size :][:size], everywhere[line::size]]
    )
    if may_repeat and rng.random() < 0.15:
        return rng.choices(pool, k=count)
    return rng.sample(pool if count <= size else everywhere, count)


def random_constraint(kind, grid, rng):
    """A well-formed one, whose numbers often suit `grid`."""
    size = len(grid)
    if kind == "no_unmarked":
        return {"type": kind, "of": rng.sample(ROW_HEAD, rng.choice([1, 1, 1, 2, 4]))}
    least = 3 if kind in ("between", "zipper") else 2
    is_long = kind in ("arrow", "little_killer", "region_sum", "zipper") and rng.random() < 0.4
    count = rng.randint(least, min(size * size - 3, 3 * size) if is_long else rng.choice([4, size]))
    may_repeat = kind in ("whisper", "palindrome", "zipper", "region_sum", "arrow", "little_killer")
    cells = _some_cells(size, 2 if kind in (*ROW_HEAD, "greater") else count, rng, may_repeat)
    values = [grid[r][c] for r, c in cells]
    if kind == "thermo" and rng.random() < 0.5:
        cells.sort(key=lambda cell: grid[cell[0]][cell[1]])
    inner = sorted(values.index(x) if x in values else 0 for x in (1, size))
    choices = {
        "candidates": [{"values": rng.sample(range(1, size + 1), rng.randint(1, size))}],
        "arrow": [{"circle": _some_cells(size, n, rng, False)} for n in (1, 2, 2, 3)],
        "whisper": [{}, {"difference": rng.randint(1, size - 1)}],
        "modular": [{}, {"modulus": rng.randint(2, min(len(cells), size))}],
        "white_dot": [{}, {"difference": rng.randint(1, size - 1)}],
        "black_dot": [{}, {"ratio": rng.randint(1, 4)}],
        "little_killer": [{"sum": sum(values) + slip} for slip in (0, 1)],
        "sandwich": [{"sum": sum(values[inner[0] + 1 : inner[1]]) + slip} for slip in (0, 0, 1)],
        "x_sum": [{"sum": sum(values[: values[0]]) + slip} for slip in (0, 0, 1)],
        "skyscraper": [{"count": rng.randint(1, min(len(cells), 4))}],
        "quadruple": [{"values": rng.choices([*values, 1], k=rng.randint(1, min(len(cells), 4)))}],
    }
    return {"type": kind, "cells": cells, **rng.choice(choices.get(kind, [{}]))}


def true_constraints(kind, grid, rng, others=()):
    """One that `grid` meets, with the marks that it needs. None, if none turns up."""
    for _ in range(3_000):
        constraint = random_constraint(kind, grid, rng)
        if kind == "no_unmarked":
            marks = [
                {"type": mark, "cells": pair}
                for mark in constraint["of"]
                for pair in unmarked_pairs({"of": [mark]}, grid, others)
            ]
            return [constraint, *marks]
        if holds(constraint, grid):
            return [constraint]
    return []
