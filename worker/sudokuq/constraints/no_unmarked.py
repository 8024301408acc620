"""The `no_unmarked` constraint, which puzzle setters call a negative constraint.

A mark is a dot or letter between two cells. This constraint says that no mark of some type has been
left out. With `of: ["white_dot"]`, for example, two neighbouring cells that have no dot between
them may not hold consecutive values.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import compress
from typing import Literal

import numpy as np

from sudokuq.constraints.base import BaseConstraint, PairMark
from sudokuq.constraints.black_dot import BlackDot
from sudokuq.constraints.fields import with_length
from sudokuq.constraints.pen import Pen
from sudokuq.constraints.v import V
from sudokuq.constraints.white_dot import WhiteDot
from sudokuq.constraints.x import X
from sudokuq.core.blocks import Block, Pairs, Truths, Values
from sudokuq.core.conflicts import NONE, Conflicts
from sudokuq.core.rules import RULE_CODES, RuleSet

_MARKS: dict[str, type[PairMark]] = {"white_dot": WhiteDot, "black_dot": BlackDot, "x": X, "v": V}
_FAMILIES = {"white_dot": "dot", "black_dot": "dot", "x": "xv", "v": "xv"}


class NoUnmarked(BaseConstraint):
    """Side-by-side cells may satisfy a mark in `of` only if a mark of its family joins them.

    The two families are `white_dot` with `black_dot`, and `x` with `v`.
    """

    noun, conflict_text = "rule that all marks are given", "is broken by {cells}"
    type: Literal["no_unmarked"]
    of: tuple[Literal["white_dot", "black_dot", "x", "v"], ...] = with_length(at_least=1, at_most=4)

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        for relation, unmarked in self._relations(rules):
            yield Pairs([*compress(_side_by_side(rules.size), unmarked)], relation)

    def conflicts(self, values: Values, rules: RuleSet, index: int) -> Conflicts:
        """Return a conflict for each pair of neighbouring cells that breaks the rule."""
        pairs = np.array(_side_by_side(rules.size))
        first, second = values[pairs.T]
        broken = np.zeros(first.shape, np.bool_)
        for relation, unmarked in self._relations(rules):
            broken |= ~relation(first, second) & np.array(unmarked)[:, None]
        broken &= (first > 0) & (second > 0)
        broken_boards = np.flatnonzero(broken.any(axis=0))
        board, pair = broken[:, broken_boards].T.nonzero()
        return Conflicts.of(
            pairs[pair].ravel(), broken_boards[board], RULE_CODES[self.type], index, NONE, 2
        )

    def draw(self, pen: Pen) -> None:
        for name in self.of:
            pen.note(f"every {_MARKS[name].noun} is given")

    def _relations(
        self, rules: RuleSet
    ) -> Iterator[tuple[Callable[[Values, Values], Truths], list[bool]]]:
        """Yield, for each type of mark in `of`, a relation and the pairs that must satisfy it.

        The relation is the opposite of the mark's. The pairs are given as a flag for each entry of
        `_side_by_side`, which is true if no mark of the same family joins that pair.
        """
        for name in self.of:
            marked = {
                tuple(sorted(each.cell_numbers(rules)))
                for each in rules.constraints
                if isinstance(each, PairMark) and _FAMILIES.get(each.type) == _FAMILIES[name]
            }
            mark = _MARKS[name].model_construct()  # With its default ratio or difference.
            yield (
                partial(_is_unrelated, mark, rules.size),
                [pair not in marked for pair in _side_by_side(rules.size)],
            )


def _is_unrelated(mark: PairMark, size: int, first: Values, second: Values) -> Truths:
    return ~mark.holds(first, second, size)


@cache
def _side_by_side(size: int) -> list[tuple[int, int]]:
    """Return every pair of cells that share an edge, as cell numbers in ascending order."""
    across = [(cell, cell + 1) for cell in range(size**2) if (cell + 1) % size]
    return sorted(across + [(cell, cell + size) for cell in range(size**2 - size)])
