"""Turns the rules of a job into a RuleSet, the form that the rule check and the solver work with.

Most rules come down to groups of cells that may not repeat a value: rows, columns, boxes,
diagonals, and even each pair of cells a knight's move apart. A RuleSet is a table of those groups,
plus cage sums and constraints, so other code needs no special case for a size or for those
variants.

A cell is either a (row, column) pair, or a cell number that counts row by row. Both start at 0.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from math import isqrt
from typing import Literal, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.blocks import Block, Values
from sudokuq.core.board import cell_name
from sudokuq.core.conflicts import Conflicts
from sudokuq.errors import MalformedJob

# The values that a conflict's `rule` can have. Those from "even" on are types of constraint.
Rule: TypeAlias = Literal[
    "row",
    "column",
    "box",
    "region",
    "diagonal",
    "group",
    "cage",
    "knight",
    "king",
    "cage_sum",
    "given",
    "blank",
    "even",
    "odd",
    "candidates",
    "equal",
    "thermo",
    "arrow",
    "whisper",
    "renban",
    "palindrome",
    "between",
    "zipper",
    "region_sum",
    "entropic",
    "modular",
    "white_dot",
    "black_dot",
    "x",
    "v",
    "greater",
    "little_killer",
    "sandwich",
    "x_sum",
    "skyscraper",
    "quadruple",
    "no_unmarked",
]
# Stored results name a rule by its code, so a code must never change.
RULE_CODES: dict[Rule, int] = {
    "row": 0,
    "column": 1,
    "box": 2,
    "region": 3,
    "diagonal": 4,
    "group": 5,
    "cage": 6,
    "knight": 7,
    "king": 8,
    "cage_sum": 9,
    "given": 10,
    "blank": 11,
    "even": 12,
    "odd": 13,
    "candidates": 14,
    "equal": 15,
    "thermo": 16,
    "arrow": 17,
    "whisper": 18,
    "renban": 19,
    "palindrome": 20,
    "between": 21,
    "zipper": 22,
    "region_sum": 23,
    "entropic": 24,
    "modular": 25,
    "white_dot": 26,
    "black_dot": 27,
    "x": 28,
    "v": 29,
    "greater": 30,
    "little_killer": 31,
    "sandwich": 32,
    "x_sum": 33,
    "skyscraper": 34,
    "quadruple": 35,
    "no_unmarked": 36,
}
RULES_BY_CODE: dict[int, Rule] = {code: rule for rule, code in RULE_CODES.items()}
Cell: TypeAlias = tuple[int, int]  # (row, column)

# The most cells that a job's groups and cages may list in all. It covers a 25×25 board four times.
MAX_LISTED_CELLS = 2_500

# Chess moves as (rows down, columns across). Only the moves that lead to a higher cell number are
# here, so that each pair of cells is listed once.
_MOVES: dict[Rule, tuple[Cell, ...]] = {
    "knight": ((1, -2), (1, 2), (2, -1), (2, 1)),
    "king": ((0, 1), (1, -1), (1, 0), (1, 1)),
}


class Group(NamedTuple):
    """Cells, in ascending order, that may not repeat a value.

    `number` says which row, box, cage and so on this is. It is None for a knight's or king's move.
    """

    rule: Rule
    number: int | None
    cells: tuple[int, ...]


class CageSum(NamedTuple):
    """Cells that must add up to `total`. The same cells are also a Group with the rule `cage`."""

    number: int
    total: int
    cells: tuple[int, ...]


class Constraint(Protocol):
    """What the solver and the rule check need from a constraint, such as a thermometer.

    The implementations are in `sudokuq.constraints`, whose `base.py` describes both methods.
    """

    def blocks(self, rules: "RuleSet") -> Iterable[Block]: ...
    def conflicts(self, values: Values, rules: "RuleSet", index: int) -> Conflicts: ...


@dataclass(frozen=True, eq=False)
class RuleSet:
    """All the rules for a board of one size.

    Rule sets are compared and hashed by identity, which makes one a cheap key for caching the
    tables that are derived from it.
    """

    size: int
    groups: tuple[Group, ...]
    sums: tuple[CageSum, ...] = ()
    no_blanks: bool = False
    constraints: Sequence[Constraint] = ()

    @cached_property
    def is_classic(self) -> bool:
        """Whether this is ordinary 9×9 Sudoku, with no variant."""
        return not self.constraints and self.groups == _rows_and_columns(9) + _boxes(9, None)

    @cached_property
    def regions(self) -> list[int]:
        """For each cell number, the number of the box or jigsaw region that contains the cell."""
        regions = [group for group in self.groups if group.rule in ("box", "region")]
        numbers = {cell: number for number, region in enumerate(regions) for cell in region.cells}
        return [numbers[cell] for cell in range(self.size**2)]

    @cached_property
    def sees(self) -> NDArray[np.bool_]:
        """For each two cell numbers, whether they are different cells of one group."""
        sees = np.zeros((self.size**2, self.size**2), np.bool_)
        for group in self.groups:
            sees[np.ix_(group.cells, group.cells)] = True
        np.fill_diagonal(sees, False)
        return sees

    def are_distinct(self, cells: Sequence[int]) -> bool:
        """Return whether one group contains all these cells, so that their values must differ."""
        return bool(set.intersection(*[self._memberships[cell] for cell in cells]))

    @cached_property
    def _memberships(self) -> list[set[int]]:
        """For each cell number, the positions in `groups` of the groups that contain the cell."""
        groups: list[set[int]] = [set() for _ in range(self.size**2)]
        for number, group in enumerate(self.groups):
            for cell in group.cells:
                groups[cell].add(number)
        return groups


def build_rules(
    size: int,
    *,
    box: Cell | None = None,
    regions: Sequence[int | str] | None = None,
    diagonal: bool = False,
    anti_knight: bool = False,
    anti_king: bool = False,
    no_blanks: bool = False,
    groups: Sequence[Sequence[Cell]] = (),
    cages: Sequence[tuple[int | None, Sequence[Cell]]] = (),
    constraints: Sequence[Constraint] = (),
) -> RuleSet:
    """Build the RuleSet for a board of this size. Raise MalformedJob if a rule does not fit it.

    The keywords are the fields of a job's `rules`, with each cage as (sum, cells). Conflicts are
    reported in the order in which the groups are added here.
    """
    listed = sum(map(len, groups)) + sum(len(cells) for _, cells in cages)
    if listed > MAX_LISTED_CELLS:
        message = f"groups and cages list {listed:,} cells; the limit is {MAX_LISTED_CELLS:,}"
        raise MalformedJob(message, "/rules")
    if box and regions is not None:
        raise MalformedJob("regions replace the boxes: give box or regions, not both", "/rules/box")

    table = [
        *_rows_and_columns(size),
        *(_boxes(size, box) if regions is None else _regions(size, regions)),
    ]
    if diagonal:
        falling, rising = range(0, size**2, size + 1), range(size - 1, size**2 - 1, size - 1)
        table += _numbered("diagonal", [falling, rising])
    for number, cells in enumerate(groups):
        table.append(Group("group", number, _group_cells(size, cells, f"groups/{number}")))
    sums = []
    for number, (total, cells) in enumerate(cages):
        cage = Group("cage", number, _group_cells(size, cells, f"cages/{number}/cells"))
        table.append(cage)
        if total is not None:
            sums.append(CageSum(number, _cage_total(size, total, number), cage.cells))
    if anti_knight:
        table += _chess_move_pairs(size, "knight")
    if anti_king:
        table += _chess_move_pairs(size, "king")
    return RuleSet(size, tuple(table), tuple(sums), no_blanks, constraints)


def box_height(size: int) -> int:
    """Return the height of the default box. It is 1 for a prime size, which has no boxes."""
    return max(rows for rows in range(1, isqrt(size) + 1) if size % rows == 0)


def default_box(size: int) -> Cell:
    """Return the (rows, columns) of the squarest box that is no taller than it is wide."""
    if (rows := box_height(size)) == 1:
        message = f"a {size}×{size} board has no boxes: give rules.regions"
        raise MalformedJob(message, "/rules/regions")
    return rows, size // rows


def _numbered(rule: Rule, cell_lists: Iterable[Iterable[int]]) -> tuple[Group, ...]:
    """Make a Group of each list of cells, numbered from 0."""
    return tuple(Group(rule, number, tuple(cells)) for number, cells in enumerate(cell_lists))


@cache
def _rows_and_columns(size: int) -> tuple[Group, ...]:
    rows = (range(row * size, (row + 1) * size) for row in range(size))
    columns = (range(column, size * size, size) for column in range(size))
    return _numbered("row", rows) + _numbered("column", columns)


@cache
def _boxes(size: int, box: Cell | None) -> tuple[Group, ...]:
    height, width = box or default_box(size)
    if height * width != size:
        message = f"a box of {height}×{width} does not fit a {size}×{size} board"
        raise MalformedJob(message, "/rules/box")
    boxes = (
        [(top + row) * size + left + column for row in range(height) for column in range(width)]
        for top in range(0, size, height)
        for left in range(0, size, width)
    )
    return _numbered("box", boxes)


def _regions(size: int, labels: Sequence[int | str]) -> tuple[Group, ...]:
    """Return the groups of a jigsaw, given the label of each cell's region.

    Regions are numbered in the order of their labels, so the labels 0 to 8 are also their numbers.
    """
    if len(labels) != size * size:
        message = f"regions has {len(labels)} labels, but the board has {size * size} cells"
        raise MalformedJob(message, "/rules/regions")
    regions = defaultdict(list)
    for cell, label in enumerate(labels):
        regions[str(label)].append(cell)
    for label, cells in regions.items():
        if len(cells) != size:
            message = f"regions: region {label!r} has {len(cells)} cells, but needs {size}"
            raise MalformedJob(message, "/rules/regions")
    # Sorted by length first, so that "10" comes after "9".
    in_order = sorted(regions, key=lambda label: (len(label), label))
    return _numbered("region", (regions[label] for label in in_order))


def _group_cells(size: int, cells: Sequence[Cell], path: str) -> tuple[int, ...]:
    """Check the cells of the group or cage at `path`, and return their numbers in order."""
    name, pointer = "rules." + path.replace("/", "."), f"/rules/{path}"
    if not 1 <= len(cells) <= size:
        message = f"{name} has {len(cells)} cells; without a repeat it can have 1 to {size}"
        raise MalformedJob(message, pointer)
    with errors_at(path):
        return tuple(sorted(checked_cell_numbers(cells, size)))


def checked_cell_numbers(
    cells: Sequence[Cell], size: int, pointer: str = "", may_repeat: bool = False
) -> set[int]:
    """Return the numbers of the cells. Raise MalformedJob if one is off the board or repeated.

    `pointer` is the JSON Pointer of the list, for the error. `may_repeat` allows repeated cells.
    """
    seen = set()
    for position, (row, column) in enumerate(cells):
        if not (0 <= row < size and 0 <= column < size):
            message = f"cell [{row}, {column}] is off the board (0 to {size - 1})"
            raise MalformedJob(message, f"{pointer}/{position}")
        if row * size + column in seen and not may_repeat:
            message = f"cell [{row}, {column}] ({cell_name(row, column)}) is listed twice"
            raise MalformedJob(message, f"{pointer}/{position}")
        seen.add(row * size + column)
    return seen


@contextmanager
def errors_at(path: str) -> Iterator[None]:
    """Prefix the message and pointer of a MalformedJob raised inside the block with `path`.

    `path` is relative to the job's `rules`, such as "cages/0/cells".
    """
    try:
        yield
    except MalformedJob as error:
        name = "rules." + path.replace("/", ".")
        raise MalformedJob(f"{name}: {error}", f"/rules/{path}{error.pointer}") from None


def _cage_total(size: int, total: int, number: int) -> int:
    """Return `total`, or raise MalformedJob if no cage of different values can add up to it."""
    maximum = size * (size + 1) // 2
    if not 1 <= total <= maximum:
        message = f"rules.cages.{number}: a sum of {total} is out of range (1 to {maximum})"
        raise MalformedJob(message, f"/rules/cages/{number}/sum")
    return total


@cache
def _chess_move_pairs(size: int, piece: Rule) -> tuple[Group, ...]:
    """Return a group for every two cells that are one move of this chess piece apart."""

    def reached_from(cell: int) -> Iterator[int]:
        row, column = divmod(cell, size)
        for down, across in _MOVES[piece]:
            if row + down < size and 0 <= column + across < size:
                yield cell + down * size + across

    return tuple(
        Group(piece, None, (cell, other))
        for cell in range(size * size)
        for other in reached_from(cell)
    )
