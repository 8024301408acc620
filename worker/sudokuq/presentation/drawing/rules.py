"""Draw the grid and the rules. Each constraint draws itself."""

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

    near, far, between = -0.5, size - 0.5, [at + 0.5 for at in range(size - 1)]
    rows = [[(at, near), (at, far)] for at in between]
    pen.strokes([*rows, *([(near, at), (far, at)] for at in between)], "pencil", 0.015, "grid")
    homes = groups["box"] + groups["region"]
    pen.strokes((side for home in homes for side in _outline(home, 0)), "ink", 0.06, "grid")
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
    _number_parts(pen, cells, f"g{number + 1}")
    pen.note("shaded group: no repeat")


def _draw_cage(pen: Pen, cells: list[Cell], number: int, total: int | None) -> None:
    pen.strokes(_outline(cells, 0.1), "ink", 0.025, "grid", dashed=True)
    _number_parts(pen, cells, f"c{number + 1}")
    if total is not None:
        pen.label(cells[0], str(total))


def _number_parts(pen: Pen, cells: list[Cell], name: str) -> None:
    """An outline cannot show that parts which do not touch belong together."""
    ends, unseen = [], set(cells)
    while unseen:
        ends.append(max(unseen))
        part = {ends[-1]}
        while part:
            unseen -= part
            part = unseen & {
                (r + down, c + across) for r, c in part for down, across in ORTHOGONAL_STEPS
            }
    for cell in ends if len(ends) > 1 else ():
        pen.label(cell, name, (1, 1))


def _outline(cells: Collection[Cell], inset: float) -> Iterator[list[Point]]:
    """Each side of a cell that faces out. It stops short of a corner, or goes on round one."""
    inside = set(cells)
    for row, column in cells:
        for down, across in ORTHOGONAL_STEPS:
            if (row + down, column + across) in inside:
                continue
            out, side = 0.5 - inset, []
            for along in (-across, down), (across, -down):
                beside = row + along[0], column + along[1]
                length = out
                if beside in inside:
                    turns = (beside[0] + down, beside[1] + across) in inside
                    length = 0.5 + inset * turns
                side.append(
                    (
                        row + down * out + along[0] * length,
                        column + across * out + along[1] * length,
                    )
                )
            yield side
