"""Draws the part of a board that its rules decide: the grid, groups, cages and constraints."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from sudokuq.constraints import constraints_of
from sudokuq.constraints.pen import ORTHOGONAL_STEPS, Pen, Point
from sudokuq.core.rules import Cell, Rule, RuleSet

_GROUP_COLOURS = ("grey", "blue", "peach", "green", "pink", "lavender", "teal")


def draw_rules(pen: Pen, rules: RuleSet) -> None:
    size = rules.size
    groups: dict[Rule, list[list[Cell]]] = defaultdict(list)
    for group in rules.groups:
        groups[group.rule].append([divmod(cell, size) for cell in group.cells])

    near, far = -0.5, size - 0.5  # The edges of the grid: cell centres are at whole numbers.
    dividers = [index + 0.5 for index in range(size - 1)]
    horizontal = [[(row, near), (row, far)] for row in dividers]
    vertical = [[(near, column), (far, column)] for column in dividers]
    pen.strokes(horizontal + vertical, "pencil", 0.015, "grid")
    regions = groups["box"] + groups["region"]
    pen.strokes((side for region in regions for side in _outline(region, 0)), "ink", 0.06, "grid")
    if groups["diagonal"]:
        pen.strokes([[(near, near), (far, far)], [(near, far), (far, near)]], "blue", 0.06)
    for number, cells in enumerate(groups["group"]):
        _draw_group(pen, cells, number)
    totals = {cage.number: cage.total for cage in rules.sums}
    for number, cells in enumerate(groups["cage"]):
        _draw_cage(pen, cells, number, totals.get(number))
    for piece in "knight", "king":
        if groups[piece]:
            pen.note(f"no repeat a {piece}'s move apart")
    for constraint in constraints_of(rules):
        constraint.draw(pen)


def _draw_group(pen: Pen, cells: list[Cell], number: int) -> None:
    colour = _GROUP_COLOURS[number % len(_GROUP_COLOURS)]
    for cell in cells:
        pen.shape(cell, 1, colour, roundness=0, opacity=0.4, layer="shading")
    pen.strokes(_outline(cells, 0.07), "pencil", 0.02)
    _label_parts(pen, cells, f"g{number + 1}")
    pen.note("shaded group: no repeat")


def _draw_cage(pen: Pen, cells: list[Cell], number: int, total: int | None) -> None:
    pen.strokes(_outline(cells, 0.1), "ink", 0.025, "grid", dashed=True)
    _label_parts(pen, cells, f"c{number + 1}")
    if total is not None:
        pen.label(cells[0], str(total))


def _label_parts(pen: Pen, cells: list[Cell], name: str) -> None:
    """If the cells form several disconnected parts, label each part with `name`.

    An outline alone cannot show that parts which do not touch belong together.
    """
    last_cells, unseen = [], set(cells)
    while unseen:
        last_cells.append(max(unseen))
        frontier = {last_cells[-1]}
        while frontier:  # Flood-fill the part that contains this cell.
            unseen -= frontier
            frontier = unseen & {
                (row + down, column + across)
                for row, column in frontier
                for down, across in ORTHOGONAL_STEPS
            }
    if len(last_cells) > 1:
        for cell in last_cells:
            pen.label(cell, name, (1, 1))


def _outline(cells: Collection[Cell], inset: float) -> Iterator[list[Point]]:
    """Yield the line segments that outline the cells, drawn `inset` inside their border.

    There is one segment for each side of a cell that faces outward. To meet the next segment, it is
    shortened at an outer corner and lengthened at an inner corner.
    """
    inside = set(cells)
    for row, column in cells:
        for down, across in ORTHOGONAL_STEPS:
            if (row + down, column + across) in inside:
                continue
            out, side = 0.5 - inset, []  # `out` is the distance from the cell's centre to the side.
            for along in (-across, down), (across, -down):  # The two directions along the side.
                beside = row + along[0], column + along[1]
                length = out
                if beside in inside:
                    is_inner_corner = (beside[0] + down, beside[1] + across) in inside
                    length = 0.5 + inset * is_inner_corner
                side.append(
                    (
                        row + down * out + along[0] * length,
                        column + across * out + along[1] * length,
                    )
                )
            yield side
