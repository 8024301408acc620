"""An independent grader of classic puzzles, which tests compare `core/techniques/` with.

It uses sets where the core uses bitmasks. `candidates` maps each blank (row, column) to its
possible values. Each function in ELIMINATIONS yields the (cell, value) pairs that its technique
rules out.
"""

from itertools import combinations, product

CELLS = [*product(range(9), repeat=2)]
ROWS = [{(r, c) for c in range(9)} for r in range(9)]
COLUMNS = [{(r, c) for r in range(9)} for c in range(9)]
BOXES = [{(r, c) for r, c in CELLS if r // 3 * 3 + c // 3 == box} for box in range(9)]
HOUSES = ROWS + COLUMNS + BOXES
PEERS = {cell: set().union(*(h for h in HOUSES if cell in h)) - {cell} for cell in CELLS}


def _places(candidates, house, value):
    return {cell for cell in house if value in candidates.get(cell, ())}


def _locked(candidates):
    for box, line, value in product(BOXES, ROWS + COLUMNS, range(1, 10)):
        for one, other in (box, line), (line, box):
            if box & line and set() < _places(candidates, one, value) <= other:
                yield from product(other - one, [value])


def _subsets(candidates, size):
    """Yield the eliminations of naked and hidden subsets of `size` cells."""
    for house in HOUSES:
        for cells in combinations(house & candidates.keys(), size):
            if len(values := set().union(*map(candidates.get, cells))) == size:
                yield from product(house - {*cells}, values)
            rest = set().union(*(candidates.get(cell, ()) for cell in house - {*cells}))
            if len(values - rest) == size:
                yield from product(cells, rest)


def _fish(candidates, size):
    for value, (bases, covers) in product(range(1, 10), [(ROWS, COLUMNS), (COLUMNS, ROWS)]):
        for chosen in combinations(
            filter(None, (_places(candidates, b, value) for b in bases)), size
        ):
            cells = set().union(*chosen)
            if len(used_covers := [cover for cover in covers if cover & cells]) == size:
                yield from product(set().union(*used_covers) - cells, [value])


def _wings(candidates, size):
    """Yield the eliminations of XY-wings (`size` 2) or XYZ-wings (`size` 3)."""
    for pivot in (cell for cell in candidates if len(candidates[cell]) == size):
        for a, b in combinations([p for p in PEERS[pivot] if len(candidates.get(p, ())) == 2], 2):
            common = candidates[a] & candidates[b]
            if len(common) == 1 and candidates[pivot] | common == candidates[a] | candidates[b]:
                common_peers = (
                    PEERS[a]
                    & PEERS[b]
                    & (PEERS[pivot] if common <= candidates[pivot] else {*CELLS})
                )
                yield from product(common_peers, common)


ELIMINATIONS = {
    "locked_candidates": _locked,
    "pair": lambda candidates: _subsets(candidates, 2),
    "x_wing": lambda candidates: _fish(candidates, 2),
    "triple": lambda candidates: _subsets(candidates, 3),
    "swordfish": lambda candidates: _fish(candidates, 3),
    "xy_wing": lambda candidates: _wings(candidates, 2),
    "xyz_wing": lambda candidates: _wings(candidates, 3),
    "quad": lambda candidates: _subsets(candidates, 4),
    "jellyfish": lambda candidates: _fish(candidates, 4),
}
TECHNIQUES = ["single", *ELIMINATIONS, "beyond"]


def _singles(candidates):
    """Yield (cell, value) for each naked or hidden single."""
    yield from ((cell, *values) for cell, values in candidates.items() if len(values) == 1)
    for house, value in product(HOUSES, range(1, 10)):
        if len(places := _places(candidates, house, value)) == 1:
            yield *places, value


def hardest_technique(puzzle):
    """Return the name of the hardest technique needed by a puzzle of 81 characters."""
    candidates, used = {cell: set(range(1, 10)) for cell in CELLS}, {"single"}
    found = {(cell, int(text)) for cell, text in zip(CELLS, puzzle, strict=True) if text != "."}
    while candidates:
        for cell, value in found:
            del candidates[cell]
            for peer in PEERS[cell] & candidates.keys():
                candidates[peer].discard(value)
        if (found := set(_singles(candidates))) or not candidates:
            continue
        for name, find_eliminations in ELIMINATIONS.items():
            if eliminated := {
                (cell, value)
                for cell, value in find_eliminations(candidates)
                if value in candidates.get(cell, ())
            }:
                used.add(name)
                break
        else:
            return "beyond"
        for cell, value in eliminated:
            candidates[cell].remove(value)
    return max(used, key=TECHNIQUES.index)
