"""Work back from a placement, to find the steps and the filled cells that it depends on.

A step depends on the absence of each candidate that its premises do not allow. Such a candidate was
removed by an earlier step, by a filled cell, or by the player's marks.
"""

from collections import defaultdict

import numpy as np

from sudokuq.core.board import Cells
from sudokuq.core.techniques.layout import Layout
from sudokuq.core.techniques.solving import Step


def needed_steps(layout: Layout, steps: list[Step]) -> list[Step]:
    """Return the last step and those that it depends on, with their options as they are then."""
    if len(steps) == 1 or steps[-1].technique == "beyond":
        return steps[-1:]
    kept, must_be_absent = steps[-1:], _excluded_by(layout, steps[-1])
    for step in reversed(steps[:-1]):
        if not must_be_absent.isdisjoint(step.removals):
            kept.append(step)
            must_be_absent |= _excluded_by(layout, step)

    needed, options = [], list(steps[0].options)
    for step in reversed(kept):
        needed.append(step._replace(options=list(options)))
        for homes in layout.homes[step.removals].tolist():
            for home in homes[1 : homes[0] + 1]:
                options[home >> 4] &= ~(1 << (home & 15))
    return needed


def forcing_cells(layout: Layout, board: Cells, steps: list[Step]) -> list[int]:
    """Return filled cells without which the steps would not hold. Each of them is needed."""
    filled = np.flatnonzero(board).tolist()
    if any(step.deadly_cells or step.technique == "beyond" for step in steps):
        return filled  # It takes all of them to make the solution unique.
    values, cells_with = board.tolist(), defaultdict(list)
    for cell in filled:
        cells_with[values[cell] - 1].append(cell)

    # For each candidate, the filled cells of which any one rules it out.
    choices, sees = [], layout.sees.item
    for candidate in set().union(*(_excluded_by(layout, step) for step in steps)):
        cell, value = divmod(candidate, 16)
        blockers = {other for other in cells_with[value] if sees(cell, other)}
        if blockers := blockers | {cell} if values[cell] else blockers:
            choices.append(blockers)
    chosen = set().union(*choices)
    for cell in sorted(chosen, key=lambda cell: (sum(cell in each for each in choices), cell)):
        if all(len(each & chosen) > 1 for each in choices if cell in each):
            chosen.remove(cell)
    return sorted(chosen)


def _excluded_by(layout: Layout, step: Step) -> set[int]:
    return {
        candidate
        for requirement, allowed in step.premises
        for position, candidate in enumerate(layout.members[requirement].tolist())
        if not allowed >> position & 1
    }
