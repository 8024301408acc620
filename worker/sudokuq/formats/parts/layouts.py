"""Parse killer cages and jigsaw regions in the various ways that data sets write them.

    [{"sum": 3, "cells": ["r1c1", "r1c2"]}]     cages
    [[3, [[0, 0], [0, 1]]]]                     the same cages
    "1112 1222 3334 3444"                       regions

Input that cannot be parsed raises ValueError, with a message for the user.
"""

import re
from typing import Any

from sudokuq.core.rules import Cell
from sudokuq.formats.cell_syntax import CellSyntax

_CELL_NAME = re.compile(r"r(\d\d?)c(\d\d?)", re.IGNORECASE)
# `3` or `3.0`.
_WHOLE_NUMBER = re.compile(r"(\d{1,9})(\.0)?")
# The keys under which a cage may give its cells, its sum, and metadata that is ignored.
_CELLS_KEYS = {"cells", "cage", "positions", "coords", "coordinates", "squares"}
_SUM_KEYS = {"sum", "total", "value", "target", "clue"}
_LABEL_KEYS = {"id", "index", "name", "label", "color", "colour", "size"}


def read_cages(value: Any, size: int) -> list[dict[str, Any]]:
    """Return cages as a job's `rules.cages`, with rows and columns counted from 0."""
    cages = [*value.values()] if isinstance(value, dict) else value
    if not isinstance(cages, list):
        raise ValueError('it must be a list, such as [{"sum": 3, "cells": ["r1c1", "r1c2"]}]')
    sums, groups = zip(*map(_split_cage, cages), strict=True)
    counted = _zero_based_groups(groups, size)
    return [{"cells": cells, "sum": total} for total, cells in zip(sums, counted, strict=True)]


def read_regions(value: Any, size: int, syntax: CellSyntax) -> list[Any]:
    """Return the name of each cell's region, row by row, as a job's `rules.regions`.

    `value` is a map with a name for each cell, or a list of each region's cells.
    """
    rows = [*value.values()] if isinstance(value, dict) else value
    region_names: list[Any]
    if isinstance(rows, str):
        region_names = [*syntax.cells(rows)]
    elif not isinstance(rows, list):
        region_names = []
    elif all(isinstance(row, dict) or _lists_cells(row) for row in rows):
        groups = _zero_based_groups([_split_cage(row)[1] for row in rows], size)
        region_of = {cell: number for number, cells in enumerate(groups) for cell in cells}
        if len(region_of) != sum(map(len, groups)):
            raise ValueError("a cell is in two regions")
        region_names = [region_of[cell] for cell in sorted(region_of)]
    else:
        region_names = [
            region_name
            for row in rows
            for region_name in _region_names_in(row, len(rows) == size, syntax)
        ]
    if len(region_names) != size**2:
        raise ValueError(
            f"it gives {len(region_names)} cells a region, but the board has {size**2}"
        )
    return region_names


def _region_names_in(row: Any, is_row: bool, syntax: CellSyntax) -> list[Any]:
    """Return the region names in one item of a map, which is a whole row or a single name."""
    if is_row and isinstance(row, str):
        return [*syntax.cells(row)]
    return row if isinstance(row, list) else [row]


def _lists_cells(value: Any) -> bool:
    """Whether a value gives cell coordinates, and not region names."""
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, list | dict) or bool(_CELL_NAME.match(str(first)))


def _split_cage(cage: Any) -> tuple[Any, Any]:
    """Return a cage's sum, or None, and its cells as they are written."""
    match cage:
        case dict():
            fields = {str(key).casefold(): value for key, value in cage.items()}
            cells, sums = (
                [fields[k] for k in keys & {*fields}] for keys in (_CELLS_KEYS, _SUM_KEYS)
            )
            if others := fields.keys() - _CELLS_KEYS - _SUM_KEYS - _LABEL_KEYS:
                raise ValueError(f"sudokuq does not know what {min(others)[:40]!r} means there")
            if len(cells) != 1 or len(sums) > 1:
                raise ValueError("each needs one list of 'cells', and at most one 'sum'")
            return _as_int(sums[0]) if sums else None, cells[0]
        case [int(total), list() | str() as cells] | [list() | str() as cells, int(total)]:
            return total, cells
    return None, cage


def _zero_based_groups(groups: Any, size: int) -> list[list[Cell]]:
    """Parse groups of cells, and return them with rows and columns counted from 0.

    The file counts from 0 if any number is 0, and from 1 if any is `size` or cells are written as
    r1c1. Otherwise it is ambiguous, which is an error.
    """
    cells = [_parse_cells(group) for group in groups]
    numbers = {number for group in cells for cell in group for number in cell}
    if 0 in numbers and size in numbers:
        raise ValueError(f"its rows and columns run from 0 to {size}, which is one too many")
    if not numbers & {0, size} and not _CELL_NAME.search(str(groups[0])):
        raise ValueError("its rows and columns may count from 0 or from 1: write cells as r1c1")
    first = 0 if 0 in numbers else 1
    if any(not 0 <= number - first < size for number in numbers):
        raise ValueError(f"a cell is off the {size}×{size} board")
    return [[(row - first, column - first) for row, column in group] for group in cells]


def _parse_cells(group: Any) -> list[Cell]:
    """Parse a list of cells, a single cell, or text such as `r1c1 r1c2`."""
    if isinstance(group, str) and not _CELL_NAME.sub("", group).strip(" ,;-"):
        group = [name[0] for name in _CELL_NAME.finditer(group)]
    return [*map(_parse_cell, group if isinstance(group, list) and group else [group])]


def _parse_cell(cell: Any) -> Cell:
    """Parse one cell to its row and column, numbered as in the file."""
    if isinstance(cell, dict):
        cell = {str(key).casefold(): _as_int(value) for key, value in cell.items()}
    match [*map(_as_int, cell)] if isinstance(cell, list) else cell:
        case (
            [int(row), int(column)]
            | {"row": int(row), "col": int(column)}
            | {"row": int(row), "column": int(column)}
            | {"r": int(row), "c": int(column)}
        ):
            return row, column
        case str() if name := _CELL_NAME.fullmatch(cell.strip()):
            return int(name[1]), int(name[2])
    raise ValueError(
        f'{str(cell)[:40]!r} is not a cell: use [row, column], {{"row", "col"}} or r1c1'
    )


def _as_int(value: Any) -> Any:
    """Return a whole number that is written as `"3"` or `3.0`. Any other value stays as it is."""
    found = isinstance(value, str | float) and _WHOLE_NUMBER.fullmatch(str(value))
    return int(found[1]) if found else value
