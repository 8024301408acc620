"""An independent checker of `steps`, and random puzzles to try it on.

It knows no technique. A removal follows if, with that candidate put in, the step's own cells cannot
be filled. A step that relies on a unique solution may also leave ways that have a twin.
"""

from itertools import combinations, product

import numpy as np

from sudokuq import validate
from tests.support import naive
from tests.support.cases import squarest_box

BY_UNIQUENESS = {"unique_rectangle", "unique_loop", "bivalue_grave"}
KNIGHT, KING = {(1, 2), (2, 1)}, {(1, 1)}


class Replay:
    """The candidates of each blank cell, as steps change them."""

    def __init__(self, board, rules=None):
        size, rules = len(board), rules or {}
        groups = [*naive.units_of(size, squarest_box(size), rules).values()]
        cells = [*product(range(size), repeat=2)]
        moves = set().union(
            KNIGHT if rules.get("anti_knight") else (), KING if rules.get("anti_king") else ()
        )
        self.houses = [group for group in groups if len(group) == size]
        self.peers = {
            (r, c): {other for group in groups if (r, c) in group for other in group} - {(r, c)}
            | {(y, x) for y, x in cells if (abs(y - r), abs(x - c)) in moves}
            for r, c in cells
        }
        self.board = [[0] * size for _ in board]
        self.candidates = {cell: set(range(1, size + 1)) for cell in cells}
        for r, c in cells:
            if board[r][c]:
                self._place((r, c), board[r][c])

    def take(self, step):
        """Assert that the step follows, and apply it."""
        assert bool(step.place) != bool(step.remove), step
        for each in step.remove:
            assert self.rules_out(each.cell, each.value, step), (each, step)
        for each in step.remove:
            self.candidates[each.cell].remove(each.value)
        for each in step.place:
            assert step.technique == "beyond" or self._is_single(each.cell, each.value), step
            self._place(each.cell, each.value)

    def rules_out(self, cell, value, step):
        cells = {*step.because, cell}
        options = {(each, other) for each in cells for other in self.candidates[each]}
        needs = [{(each, other) for other in self.candidates[each]} for each in cells]
        for house, other in product(self.houses, {other for _, other in options}):
            places = {(each, other) for each in house if other in self.candidates.get(each, ())}
            needs += [places] if places and places <= options else []
        ways = self._ways(needs, (cell, value))
        if step.technique in BY_UNIQUENESS:
            return all(self._has_twin(dict(way)) for way in ways)
        return next(ways, None) is None

    def _ways(self, needs, choice):
        """Yield each way to meet all the needs that includes `choice`."""
        cell, value = choice

        def clashes(other, other_value):
            return other == cell or (other_value == value and other in self.peers[cell])

        left = [
            {each for each in need if not clashes(*each)} for need in needs if choice not in need
        ]
        if not left:
            yield [choice]
            return
        for next_choice in min(left, key=len):
            yield from ([choice, *way] for way in self._ways(left, next_choice))

    def _has_twin(self, way):
        """Return whether two values can be swapped in some cells, with no effect on any other."""
        for pair in combinations({*way.values()}, 2):
            cells = {cell for cell in way if way[cell] in pair}
            while lonely := {cell for cell in cells if not self._is_paired(cell, cells)}:
                cells -= lonely
            if cells:
                return True
        return False

    def _is_paired(self, cell, cells):
        houses = [{*house} for house in self.houses if cell in house]
        others = self.peers[cell].difference(*houses)
        return all(len(house & cells) == 2 for house in houses) and others <= cells

    def _is_single(self, cell, value):
        def places(house):
            return [each for each in house if value in self.candidates.get(each, ())]

        return self.candidates[cell] == {value} or [cell] in map(places, self.houses)

    def _place(self, cell, value):
        assert value in self.candidates.pop(cell)
        self.board[cell[0]][cell[1]] = value
        for peer in self.peers[cell] & self.candidates.keys():
            self.candidates[peer].discard(value)


def minimal_puzzle(size, rules, rng):
    """Return the rows of a random puzzle from which no given can be removed."""
    cells = [0] * size**2

    def count():
        return validate(cells, rules=rules, check="solutions")

    for cell in rng.sample(range(size**2), size**2):
        for cells[cell] in rng.sample(range(1, size + 1), size):
            if (solutions := count().solutions) in ("one", "many"):
                break
        if solutions == "one":
            break
    for cell in rng.sample(range(size**2), size**2):
        if value := cells[cell]:
            cells[cell] = 0
            cells[cell] = 0 if count().solutions == "one" else value
    return [cells[row * size : (row + 1) * size] for row in range(size)]


def spearman(first, second):
    """Return the rank correlation of two arrays. Equal values share their mean rank."""

    def ranks(values):
        ordered = np.sort(values)
        return ordered.searchsorted(values) + ordered.searchsorted(values, "right")

    return np.corrcoef(ranks(first), ranks(second))[0, 1]
