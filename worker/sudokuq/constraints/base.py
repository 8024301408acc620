"""What the kinds of constraint share."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import ClassVar

import numpy as np
from pydantic import ConfigDict

from sudokuq.constraints.checks import Faults, all_cells_faulty, sum_bounds, wrong_sum
from sudokuq.constraints.fields import with_length
from sudokuq.constraints.pen import Pen
from sudokuq.core.blocks import Allowed, Block, Pairs, Sum, Truths, Values
from sudokuq.core.board import MAX_SIZE, cell_name
from sudokuq.core.conflicts import NONE, Conflicts
from sudokuq.core.rules import RULE_CODES, RuleSet, checked_cell_numbers
from sudokuq.schema import CellField, Request


class BaseConstraint(Request):
    """Values come as an array with a row for each cell and a column for each board. A blank is 0.

    `conflict_text` ends the sentence for a conflict. It may name `{cells}`, `{last}` and `{total}`.
    """

    model_config = ConfigDict(defer_build=True)

    noun: ClassVar[str]
    conflict_text: ClassVar[str]
    max_board_size: ClassVar[int] = MAX_SIZE
    type: str

    @property
    def listed_cells(self) -> Sequence[CellField]:
        """Every cell that it names."""
        return ()

    def check_fits(self, size: int) -> None:
        """Raise MalformedJob, with a pointer from here, if it means nothing at this size."""

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        raise NotImplementedError

    def conflicts(self, values: Values, rules: RuleSet, index: int) -> Conflicts:
        """`values` has all the cells of the board."""
        raise NotImplementedError

    def draw(self, pen: Pen) -> None:
        raise NotImplementedError

    def title(self) -> str:
        return f"The {self.noun}"

    @classmethod
    def describe_conflict(cls, cells: str, last: str, total: int | None) -> str:
        return cls.conflict_text.format(cells=cells, last=last, total=total)


class OnCells(BaseConstraint):
    """A constraint on `cells`, which is one conflict however it is broken."""

    may_repeat_cells: ClassVar[bool] = False
    cells: tuple[CellField, ...] = with_length(at_least=1)

    @property
    def listed_cells(self) -> Sequence[CellField]:
        return self.cells

    def check_fits(self, size: int) -> None:
        checked_cell_numbers(self.cells, size, "/cells", self.may_repeat_cells)

    def cell_numbers(self, rules: RuleSet) -> list[int]:
        """Of the listed cells."""
        return [row * rules.size + column for row, column in self.listed_cells]

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        """`values` has the listed cells. Be exact if all are filled, and never a false alarm."""
        raise NotImplementedError

    def conflicts(self, values: Values, rules: RuleSet, index: int) -> Conflicts:
        numbers = np.array(self.cell_numbers(rules))
        faulty, totals = self.faults(values[numbers], rules)
        boards = np.flatnonzero(faulty.any(axis=0))
        if not len(boards):
            return Conflicts.join([])
        faulty = np.broadcast_to(faulty, (len(numbers), values.shape[1]))[:, boards]
        for again, first in self._crossings:
            faulty[first] |= faulty[again]
            faulty[again] = False
        cells, total = numbers[faulty.T.nonzero()[1]], NONE if totals is None else totals[boards]
        code = RULE_CODES[self.type]  # type: ignore[index]
        return Conflicts.of(cells, boards, code, index, total, faulty.sum(axis=0))

    def title(self) -> str:
        return f"The {self.noun} from {cell_name(*self.listed_cells[0])}"

    @cached_property
    def _crossings(self) -> list[tuple[int, int]]:
        firsts: dict[CellField, int] = {}
        places = [(at, firsts.setdefault(cell, at)) for at, cell in enumerate(self.listed_cells)]
        return [(at, first) for at, first in places if at != first]


class EachCell(OnCells):
    """A constraint that limits each cell's value."""

    may_repeat_cells = True

    def allowed(self, size: int) -> Sequence[int]:
        raise NotImplementedError

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        yield Allowed(self.cell_numbers(rules), self.allowed(rules.size))

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        is_wrong = np.ones(rules.size + 1, np.bool_)
        is_wrong[[0, *self.allowed(rules.size)]] = False
        return Faults(is_wrong[values])

    def title(self) -> str:
        return f"The {self.noun}"


class Relation(OnCells):
    """A constraint that is one relation between pairs of its cells: by default, neighbours."""

    cells: tuple[CellField, ...] = with_length(at_least=2)

    def holds(self, first: Values, second: Values, size: int) -> Truths:
        raise NotImplementedError

    def pairs(self) -> Iterable[tuple[int, int]]:
        """Places in `cells`."""
        return pairwise(range(len(self.cells)))

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        cells = self.cell_numbers(rules)
        pairs = [(cells[first], cells[second]) for first, second in self.pairs()]
        yield Pairs(pairs, lambda first, second: self.holds(first, second, rules.size))

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        places = np.array([*self.pairs()]).T
        first, second = values[places]
        broken = ~self.holds(first, second, rules.size) & (first > 0) & (second > 0)
        faulty = np.zeros(values.shape, np.bool_)
        for pair in np.flatnonzero(broken.any(axis=1)):
            faulty[places[:, pair]] |= broken[pair]
        return Faults(faulty)


class PairMark(Relation):
    """A relation between just two cells."""

    cells: tuple[CellField, ...] = with_length(at_least=2, at_most=2)

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        """A blank stands for any value, so a value that goes with none is at fault already."""
        each = np.arange(rules.size + 1, dtype=np.int16)
        fits = self.holds(each[:, None], each, rules.size)
        fits[0] = fits[1:].any(axis=0)
        fits[:, 0] = fits[:, 1:].any(axis=1)
        return all_cells_faulty(~fits.take(values[0] * len(each) + values[1]))

    def title(self) -> str:
        return f"The {self.noun}"


class SumMark(PairMark):
    """Two cells that add up to `total`."""

    total: ClassVar[int]

    def holds(self, first: Values, second: Values, size: int) -> Truths:
        return np.equal(first, self.total - second)

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        return wrong_sum(values, self.total, rules.size)

    def draw(self, pen: Pen) -> None:
        letter = pen.place_mark(self.cells)
        pen.shape(letter, 0.34, "paper", layer="clues")
        pen.write(letter, self.noun, 0.34)


class EqualSums(OnCells):
    """A constraint that gives several parts of its line the same sum."""

    may_repeat_cells = True

    def parts(self, rules: RuleSet) -> list[list[int]]:
        """Places in `cells`."""
        raise NotImplementedError

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        cells = self.cell_numbers(rules)
        shortest, *others = [
            [cells[at] for at in part] for part in sorted(self.parts(rules), key=len)
        ]
        return (Sum.equal(shortest, other) for other in others)

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        parts, faulty = self.parts(rules), np.zeros(values.shape, np.bool_)
        least, most = np.stack([sum_bounds(values[part], rules.size) for part in parts], axis=1)
        is_out = (least > most.min(axis=0)) | (most < least.max(axis=0))
        for part, boards in zip(parts, is_out, strict=True):
            faulty[part] = boards
        return Faults(faulty)
