"""A slow and obvious rule checker and solver, which tests compare the real ones with.

It shares no code with the core. Grids are lists of rows, and `box` is (height, width).
"""

from itertools import combinations, islice, product


def units_of(size, box, rules):
    """Return the cells of every group that may not repeat a value, keyed by (rule, index)."""
    units = {}
    for row, column in product(range(size), repeat=2):
        keys = [("row", row), ("column", column)]
        if "regions" in rules:
            keys.append(("region", rules["regions"][row * size + column]))
        else:
            keys.append(("box", row // box[0] * (size // box[1]) + column // box[1]))
        if rules.get("diagonal"):
            keys += [("diagonal", 0)] * (row == column)
            keys += [("diagonal", 1)] * (row + column == size - 1)
        for key in keys:
            units.setdefault(key, []).append((row, column))
    for index, cells in enumerate(rules.get("groups", [])):
        units["group", index] = sorted(map(tuple, cells))
    for index, cage in enumerate(rules.get("cages", [])):
        units["cage", index] = sorted(map(tuple, cage["cells"]))
    return units


def conflicts(grid, box, puzzle=None, rules=None):
    """Return the conflicts of a grid, as a set of (rule, index, value, cells)."""
    rules, size = rules or {}, len(grid)
    all_cells, units = list(product(range(size), repeat=2)), units_of(size, box, rules)
    found = set()
    for (rule, index), cells in units.items():
        for value in range(1, size + 1):
            cells_with_value = tuple((r, c) for r, c in cells if grid[r][c] == value)
            if len(cells_with_value) > 1:
                found.add((rule, index, value, cells_with_value))
    for index, cage in enumerate(rules.get("cages", [])):
        values = [grid[r][c] for r, c in cage["cells"]]
        wanted = cage.get("sum")
        if wanted and (sum(values) > wanted or (0 not in values and sum(values) != wanted)):
            found.add(("cage_sum", index, sum(values), tuple(units["cage", index])))
    if rules.get("anti_knight") or rules.get("anti_king"):
        for (r, c), (r2, c2) in combinations(all_cells, 2):
            if grid[r][c] and grid[r][c] == grid[r2][c2]:
                distances = {abs(r - r2), abs(c - c2)}
                if rules.get("anti_knight") and distances == {1, 2}:
                    found.add(("knight", None, grid[r][c], ((r, c), (r2, c2))))
                if rules.get("anti_king") and max(distances) == 1:
                    found.add(("king", None, grid[r][c], ((r, c), (r2, c2))))
    for r, c in all_cells if puzzle else ():
        if puzzle[r][c] not in (0, grid[r][c]):
            found.add(("given", None, puzzle[r][c], ((r, c),)))
    if rules.get("no_blanks") and (blanks := tuple((r, c) for r, c in all_cells if not grid[r][c])):
        found.add(("blank", None, None, blanks))
    return found


def solutions(puzzle, box, rules):
    """Return up to two solutions of a puzzle, found by plain backtracking."""
    size, rules, grid = len(puzzle), rules | {"no_blanks": False}, [list(row) for row in puzzle]
    units = units_of(size, box, rules).values()
    blanks = [(r, c) for r, c in product(range(size), repeat=2) if not grid[r][c]]
    peers = {cell: {other for unit in units if cell in unit for other in unit} for cell in blanks}

    def candidates(cell):
        return set(range(1, size + 1)) - {grid[r][c] for r, c in peers[cell]}

    def fill():
        if not (open_cells := [(r, c) for r, c in blanks if not grid[r][c]]):
            if not conflicts(grid, box, None, rules):
                yield [list(row) for row in grid]
            return
        row, column = min(open_cells, key=lambda cell: len(candidates(cell)))
        for value in candidates((row, column)):
            grid[row][column] = value
            yield from fill()
        grid[row][column] = 0

    return [] if conflicts(grid, box, None, rules) else list(islice(fill(), 2))
