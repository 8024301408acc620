"""The ladder of techniques, with sets, written apart from the core."""

from itertools import combinations, product

CELLS = [*product(range(9), repeat=2)]
ROWS = [{(r, c) for c in range(9)} for r in range(9)]
COLUMNS = [{(r, c) for r in range(9)} for c in range(9)]
BOXES = [{(r, c) for r, c in CELLS if r // 3 * 3 + c // 3 == box} for box in range(9)]
HOUSES = ROWS + COLUMNS + BOXES
PEERS = {cell: set().union(*(h for h in HOUSES if cell in h)) - {cell} for cell in CELLS}


def _places(marks, house, value):
    return {cell for cell in house if value in marks.get(cell, ())}


def _locked(marks):
    for box, line, value in product(BOXES, ROWS + COLUMNS, range(1, 10)):
        for one, other in (box, line), (line, box):
            if box & line and set() < _places(marks, one, value) <= other:
                yield from product(other - one, [value])


def _subsets(marks, size):
    for house in HOUSES:
        for cells in combinations(house & marks.keys(), size):
            if len(values := set().union(*map(marks.get, cells))) == size:
                yield from product(house - {*cells}, values)
            rest = set().union(*(marks.get(cell, ()) for cell in house - {*cells}))
            if len(values - rest) == size:
                yield from product(cells, rest)


def _fish(marks, size):
    for value, (bases, covers) in product(range(1, 10), [(ROWS, COLUMNS), (COLUMNS, ROWS)]):
        for some in combinations(filter(None, (_places(marks, b, value) for b in bases)), size):
            cells = set().union(*some)
            if len(met := [cover for cover in covers if cover & cells]) == size:
                yield from product(set().union(*met) - cells, [value])


def _wings(marks, size):
    for pivot in (cell for cell in marks if len(marks[cell]) == size):
        for a, b in combinations([p for p in PEERS[pivot] if len(marks.get(p, ())) == 2], 2):
            common = marks[a] & marks[b]
            if len(common) == 1 and marks[pivot] | common == marks[a] | marks[b]:
                seeing = (
                    PEERS[a] & PEERS[b] & (PEERS[pivot] if common <= marks[pivot] else {*CELLS})
                )
                yield from product(seeing, common)


RUNGS = {
    "locked_candidates": _locked,
    "pair": lambda marks: _subsets(marks, 2),
    "x_wing": lambda marks: _fish(marks, 2),
    "triple": lambda marks: _subsets(marks, 3),
    "swordfish": lambda marks: _fish(marks, 3),
    "xy_wing": lambda marks: _wings(marks, 2),
    "xyz_wing": lambda marks: _wings(marks, 3),
    "quad": lambda marks: _subsets(marks, 4),
    "jellyfish": lambda marks: _fish(marks, 4),
}
TECHNIQUES = ["single", *RUNGS, "beyond"]


def _singles(marks):
    yield from ((cell, *values) for cell, values in marks.items() if len(values) == 1)
    for house, value in product(HOUSES, range(1, 10)):
        if len(places := _places(marks, house, value)) == 1:
            yield *places, value


def technique(puzzle):
    """The highest rung that 81 characters need."""
    marks, used = {cell: set(range(1, 10)) for cell in CELLS}, {"single"}
    found = {(cell, int(text)) for cell, text in zip(CELLS, puzzle, strict=True) if text != "."}
    while marks:
        for cell, value in found:
            del marks[cell]
            for peer in PEERS[cell] & marks.keys():
                marks[peer].discard(value)
        if (found := set(_singles(marks))) or not marks:
            continue
        for name, rung in RUNGS.items():
            if gone := {
                (cell, value) for cell, value in rung(marks) if value in marks.get(cell, ())
            }:
                used.add(name)
                break
        else:
            return "beyond"
        for cell, value in gone:
            marks[cell].remove(value)
    return max(used, key=TECHNIQUES.index)
