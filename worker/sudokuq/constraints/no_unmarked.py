"""The constraint `no_unmarked`."""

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
    """No two side-by-side cells are related as in `of`, unless a mark of that family joins them."""

    noun, conflict_text = "rule that all marks are given", "is broken by {cells}"
    type: Literal["no_unmarked"]
    of: tuple[Literal["white_dot", "black_dot", "x", "v"], ...] = with_length(at_least=1, at_most=4)

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        for relation, unmarked in self._relations(rules):
            yield Pairs([*compress(_side_by_side(rules.size), unmarked)], relation)

    def conflicts(self, values: Values, rules: RuleSet, index: int) -> Conflicts:
        """One for each pair."""
        pairs = np.array(_side_by_side(rules.size))
        first, second = values[pairs.T]
        broken = np.zeros(first.shape, np.bool_)
        for relation, unmarked in self._relations(rules):
            broken |= ~relation(first, second) & np.array(unmarked)[:, None]
        broken &= (first > 0) & (second > 0)
        suspects = np.flatnonzero(broken.any(axis=0))
        board, pair = broken[:, suspects].T.nonzero()
        return Conflicts.of(
            pairs[pair].ravel(), suspects[board], RULE_CODES[self.type], index, NONE, 2
        )

    def draw(self, pen: Pen) -> None:
        for name in self.of:
            pen.note(f"every {_MARKS[name].noun} is given")

    def _relations(
        self, rules: RuleSet
    ) -> Iterator[tuple[Callable[[Values, Values], Truths], list[bool]]]:
        """For each of `of`: its opposite, and which pairs no mark of its family joins."""
        for name in self.of:
            marked = {
                tuple(sorted(each.cell_numbers(rules)))
                for each in rules.constraints
                if isinstance(each, PairMark) and _FAMILIES.get(each.type) == _FAMILIES[name]
            }
            mark = _MARKS[name].model_construct()
            yield (
                partial(_is_unrelated, mark, rules.size),
                [pair not in marked for pair in _side_by_side(rules.size)],
            )


def _is_unrelated(mark: PairMark, size: int, first: Values, second: Values) -> Truths:
    return ~mark.holds(first, second, size)


@cache
def _side_by_side(size: int) -> list[tuple[int, int]]:
    across = [(cell, cell + 1) for cell in range(size**2) if (cell + 1) % size]
    return sorted(across + [(cell, cell + size) for cell in range(size**2 - size)])
