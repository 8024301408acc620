"""The rules written out the slow, obvious way, sharing no code with the core."""

from itertools import combinations


def conflicts(grid, box, puzzle=None, rules=None):
    """The conflicts of a grid of rows, as a set of (rule, index, value, cells)."""
    rules, size = rules or {}, len(grid)
    everywhere = [(row, column) for row in range(size) for column in range(size)]
    units = {}
    for row, column in everywhere:
        homes = [("row", row), ("column", column)]
        if "regions" in rules:
            homes.append(("region", rules["regions"][row * size + column]))
        else:
            homes.append(("box", row // box[0] * (size // box[1]) + column // box[1]))
        if rules.get("diagonal"):
            homes += [("diagonal", 0)] * (row == column)
            homes += [("diagonal", 1)] * (row + column == size - 1)
        for home in homes:
            units.setdefault(home, []).append((row, column))
    for index, cells in enumerate(rules.get("groups", [])):
        units["group", index] = sorted(map(tuple, cells))
    for index, cage in enumerate(rules.get("cages", [])):
        units["cage", index] = sorted(map(tuple, cage["cells"]))

    found = set()
    for (rule, index), cells in units.items():
        for value in range(1, size + 1):
            holders = tuple((r, c) for r, c in cells if grid[r][c] == value)
            if len(holders) > 1:
                found.add((rule, index, value, holders))
    for index, cage in enumerate(rules.get("cages", [])):
        values = [grid[r][c] for r, c in cage["cells"]]
        wanted = cage.get("sum")
        if wanted and (sum(values) > wanted or (0 not in values and sum(values) != wanted)):
            found.add(("cage_sum", index, sum(values), tuple(units["cage", index])))
    if rules.get("anti_knight") or rules.get("anti_king"):
        for (r, c), (r2, c2) in combinations(everywhere, 2):
            if grid[r][c] and grid[r][c] == grid[r2][c2]:
                apart = {abs(r - r2), abs(c - c2)}
                if rules.get("anti_knight") and apart == {1, 2}:
                    found.add(("knight", None, grid[r][c], ((r, c), (r2, c2))))
                if rules.get("anti_king") and max(apart) == 1:
                    found.add(("king", None, grid[r][c], ((r, c), (r2, c2))))
    for r, c in everywhere if puzzle else ():
        if puzzle[r][c] not in (0, grid[r][c]):
            found.add(("given", None, puzzle[r][c], ((r, c),)))
    return found
