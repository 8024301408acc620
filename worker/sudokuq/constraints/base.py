"""The base classes of the constraints.

A constraint is a Pydantic model of its JSON, with methods for four purposes:

- Checking boards: `conflicts`, which most classes implement by way of `faults`.
- Solving: `blocks`, which restates the constraint in the building blocks of `core/blocks.py`.
- Explaining a conflict in a sentence: `title` and `describe_conflict`.
- Drawing: `draw`.

Checks look at many boards at once. Their `values` argument is a NumPy array with a row for each
cell and a column for each board, in which a blank is 0.
"""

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
    """The interface that every constraint implements."""

    model_config = ConfigDict(defer_build=True)  # Build validators on first use, not on import.

    # What a person calls the constraint, such as "thermometer".
    noun: ClassVar[str]
    # The rest of a conflict's sentence after the title, such as "does not rise at {last}". It may
    # use {cells} (the cells at fault), {last} (the last of them) and {total} (the sum so far).
    conflict_text: ClassVar[str]
    # The largest board on which the constraint can be used.
    max_board_size: ClassVar[int] = MAX_SIZE
    type: str

    @property
    def listed_cells(self) -> Sequence[CellField]:
        """Every cell that the constraint's fields name."""
        return ()

    def check_fits(self, size: int) -> None:
        """Raise MalformedJob if the constraint makes no sense on a board of this size.

        The error's JSON Pointer is relative to the constraint, such as `/cells/2`.
        """

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        """Return building blocks for the solver that all hold exactly when the constraint does."""
        raise NotImplementedError

    def conflicts(self, values: Values, rules: RuleSet, index: int) -> Conflicts:
        """Return this constraint's conflicts on all the boards.

        `values` has a row for every cell of the board. `index` is the constraint's position in the
        job's list of constraints.
        """
        raise NotImplementedError

    def draw(self, pen: Pen) -> None:
        raise NotImplementedError

    def title(self) -> str:
        """Return the subject of a conflict's sentence, such as "The thermometer from r1c1"."""
        return f"The {self.noun}"

    @classmethod
    def describe_conflict(cls, cells: str, last: str, total: int | None) -> str:
        """Return the rest of a conflict's sentence, which follows the title."""
        return cls.conflict_text.format(cells=cells, last=last, total=total)


class OnCells(BaseConstraint):
    """A constraint on a list of `cells`. It reports at most one conflict for each board."""

    # Whether `cells` may list a cell twice, as it does for a line that crosses itself.
    may_repeat_cells: ClassVar[bool] = False
    cells: tuple[CellField, ...] = with_length(at_least=1)

    @property
    def listed_cells(self) -> Sequence[CellField]:
        return self.cells

    def check_fits(self, size: int) -> None:
        checked_cell_numbers(self.cells, size, "/cells", self.may_repeat_cells)

    def cell_numbers(self, rules: RuleSet) -> list[int]:
        """Return the number of each listed cell, counting row by row from 0."""
        return [row * rules.size + column for row, column in self.listed_cells]

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        """Return the cells that break the constraint. `values` has a row for each listed cell.

        Where all the listed cells are filled, the answer must be exact. Where some are blank, it
        may miss a fault, but must never report one that filling the blanks could avoid.
        """
        raise NotImplementedError

    def conflicts(self, values: Values, rules: RuleSet, index: int) -> Conflicts:
        numbers = np.array(self.cell_numbers(rules))
        faulty, totals = self.faults(values[numbers], rules)
        boards = np.flatnonzero(faulty.any(axis=0))
        if not len(boards):
            return Conflicts.join([])
        # `faults` may return a single row that stands for all the cells.
        faulty = np.broadcast_to(faulty, (len(numbers), values.shape[1]))[:, boards]
        for repeat, first in self._repeated_cells:  # Report a cell once, where it is first listed.
            faulty[first] |= faulty[repeat]
            faulty[repeat] = False
        _, positions = faulty.T.nonzero()  # Transposed, so that they come in order of board.
        cells = numbers[positions]
        total = NONE if totals is None else totals[boards]
        code = RULE_CODES[self.type]  # type: ignore[index]
        return Conflicts.of(cells, boards, code, index, total, faulty.sum(axis=0))

    def title(self) -> str:
        return f"The {self.noun} from {cell_name(*self.listed_cells[0])}"

    @cached_property
    def _repeated_cells(self) -> list[tuple[int, int]]:
        """For each repeat in `listed_cells`: its position, and that of the first occurrence."""
        first_positions: dict[CellField, int] = {}
        repeats = []
        for position, cell in enumerate(self.listed_cells):
            first = first_positions.setdefault(cell, position)
            if first != position:
                repeats.append((position, first))
        return repeats


class EachCell(OnCells):
    """A constraint that limits each cell's value."""

    may_repeat_cells = True

    def allowed(self, size: int) -> Sequence[int]:
        """Return the values that each of the cells may hold on a board of this size."""
        raise NotImplementedError

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        yield Allowed(self.cell_numbers(rules), self.allowed(rules.size))

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        is_wrong = np.ones(rules.size + 1, np.bool_)  # Indexed by value. A blank is never wrong.
        is_wrong[[0, *self.allowed(rules.size)]] = False
        return Faults(is_wrong[values])

    def title(self) -> str:
        return f"The {self.noun}"


class Relation(OnCells):
    """A constraint under which one relation, such as "less than", holds for pairs of its cells."""

    cells: tuple[CellField, ...] = with_length(at_least=2)

    def holds(self, first: Values, second: Values, size: int) -> Truths:
        """Return, element by element, whether `first` and `second` satisfy the relation."""
        raise NotImplementedError

    def pairs(self) -> Iterable[tuple[int, int]]:
        """Return the related pairs, as positions in `cells`. By default they are neighbours."""
        return pairwise(range(len(self.cells)))

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        cells = self.cell_numbers(rules)
        pairs = [(cells[first], cells[second]) for first, second in self.pairs()]
        yield Pairs(pairs, lambda first, second: self.holds(first, second, rules.size))

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        positions = np.array([*self.pairs()]).T  # Two rows, with a column for each pair.
        first, second = values[positions]
        broken = ~self.holds(first, second, rules.size) & (first > 0) & (second > 0)
        faulty = np.zeros(values.shape, np.bool_)
        for pair in np.flatnonzero(broken.any(axis=1)):
            faulty[positions[:, pair]] |= broken[pair]
        return Faults(faulty)


class PairMark(Relation):
    """A relation between exactly two cells, drawn as a mark between them, such as a dot."""

    cells: tuple[CellField, ...] = with_length(at_least=2, at_most=2)

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        """Blame both cells if their values do not fit, or if no value could fill a blank one."""
        all_values = np.arange(rules.size + 1, dtype=np.int16)
        # fits[a, b] says whether the cells may hold a and b. A blank, 0, fits if any value would.
        fits = self.holds(all_values[:, None], all_values, rules.size)
        fits[0] = fits[1:].any(axis=0)
        fits[:, 0] = fits[:, 1:].any(axis=1)
        flat_indexes = values[0] * len(all_values) + values[1]
        return all_cells_faulty(~fits.take(flat_indexes))

    def title(self) -> str:
        return f"The {self.noun}"


class SumMark(PairMark):
    """A letter between two cells whose values must add up to `total`."""

    total: ClassVar[int]

    def holds(self, first: Values, second: Values, size: int) -> Truths:
        return np.equal(first, self.total - second)

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        return wrong_sum(values, self.total, rules.size)

    def draw(self, pen: Pen) -> None:
        centre = pen.place_mark(self.cells)
        pen.shape(centre, 0.34, "paper", layer="clues")
        pen.write(centre, self.noun, 0.34)


class EqualSums(OnCells):
    """A constraint under which several parts of a line must all have the same sum."""

    may_repeat_cells = True

    def parts(self, rules: RuleSet) -> list[list[int]]:
        """Return the parts of the line, each as a list of positions in `cells`."""
        raise NotImplementedError

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        cells = self.cell_numbers(rules)
        shortest, *others = [
            [cells[position] for position in part] for part in sorted(self.parts(rules), key=len)
        ]
        return (Sum.equal(shortest, other) for other in others)

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        """Blame each part whose range of possible sums does not overlap that of another part."""
        parts, faulty = self.parts(rules), np.zeros(values.shape, np.bool_)
        least, most = np.stack([sum_bounds(values[part], rules.size) for part in parts], axis=1)
        is_disjoint = (least > most.min(axis=0)) | (most < least.max(axis=0))
        for part, boards in zip(parts, is_disjoint, strict=True):
            faulty[part] = boards
        return Faults(faulty)
