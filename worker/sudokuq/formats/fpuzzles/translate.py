"""Translate a validated f-puzzles document into the fields of a sudokuq job."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice, product
from typing import Any, TypeAlias

from sudokuq.core.board import cell_name
from sudokuq.core.rules import Cell, box_height
from sudokuq.errors import MalformedJob
from sudokuq.formats.fpuzzles.document import Clue, Document, unsupported_rule
from sudokuq.models.job import MAX_REF_LENGTH
from sudokuq.models.rules import MAX_CONSTRAINTS

Fields: TypeAlias = dict[str, Any]

# For each f-puzzles key: sudokuq's constraint type, and the field that the clue's `value` sets.
_LINES = {
    "thermometer": ("thermo", None),
    "palindrome": ("palindrome", None),
    "renban": ("renban", None),
    "whispers": ("whisper", "difference"),
    "betweenline": ("between", None),
    "regionsumline": ("region_sum", None),
    "entropicline": ("entropic", None),
    "modularline": ("modular", "modulus"),
    "zipperline": ("zipper", None),
}
_DOTS = {"difference": "white_dot", "ratio": "black_dot"}
# The same for clues outside the grid.
_OUTSIDE = {
    "littlekillersum": ("little_killer", "sum"),
    "sandwichsum": ("sandwich", "sum"),
    "xsum": ("x_sum", "sum"),
    "skyscraper": ("skyscraper", "count"),
}
# The step in rows and columns for each direction: up-left, up-right, down-left, down-right.
_DIAGONALS = {"UL": (-1, -1), "UR": (-1, 1), "DL": (1, -1), "DR": (1, 1)}
# For each name in `negative`, the kinds of mark that the puzzle promises to show in full.
_NEGATIVES = {"difference": ["white_dot"], "ratio": ["black_dot"], "xv": ["x", "v"]}


def translate(document: Document) -> Fields:
    """Return the job fields for a document, with its title as the ref. Raises MalformedJob."""
    grid = document.grid
    if any(len(row) != len(grid) for row in grid):
        raise MalformedJob("the grid is not square", "/grid")
    if document.size not in (None, len(grid)):
        raise MalformedJob(
            f"its size is {document.size}, but its grid has {len(grid)} rows", "/size"
        )
    regions = _regions(document)
    has_boxes = regions == _boxes(len(grid)) and box_height(len(grid)) > 1
    translators = (
        _cell_constraints,
        _edge_constraints,
        _line_constraints,
        _outside_constraints,
        _negative_constraints,
    )
    constraints = chain.from_iterable(translator(document) for translator in translators)
    rules = {
        "regions": None if has_boxes else regions,
        "diagonal": document.falling_diagonal and document.rising_diagonal,
        "anti_knight": document.antiknight,
        "anti_king": document.antiking,
        "groups": [*_groups(document, regions)],
        "cages": [
            {"cells": cage.cells, "sum": cage.value or None}
            for cage in document.killercage
            if cage.unique
        ],
        # One more than the limit is enough for the job's validation to refuse the puzzle.
        "constraints": [*islice(constraints, MAX_CONSTRAINTS + 1)],
    }
    return {
        "board": [[square.value or 0 for square in row] for row in grid],
        "puzzle": [[(square.value or 0) * square.given for square in row] for row in grid],
        "rules": {name: value for name, value in rules.items() if value},
        "ref": str(document.title or "")[:MAX_REF_LENGTH] or None,
    }


def _boxes(size: int) -> list[int]:
    """Return the number of each cell's ordinary box. At a prime size, the boxes are the rows."""
    height = box_height(size)
    return [row // height * height + column * height // size for row, column in _all_cells(size)]


def _all_cells(size: int) -> Iterator[Cell]:
    return product(range(size), range(size))


def _regions(document: Document) -> list[int]:
    """Return the number of each cell's region, which is its box unless the cell names another."""
    regions, size = [], len(document.grid)
    for (row, column), box in zip(_all_cells(size), _boxes(size), strict=True):
        if (region := document.grid[row][column].region) is None:
            message = (
                f"{cell_name(row, column)} is in no region, and sudokuq needs one for each cell"
            )
            raise MalformedJob(message, f"/grid/{row}/{column}")
        regions.append(box if region < 0 else region)  # -1 means that the cell names no region.
    return regions


def _groups(document: Document, regions: list[int]) -> Iterator[Sequence[Cell]]:
    """Yield the further groups of cells whose values must differ.

    They are a single diagonal, the cells at the same position in each region, and extra regions.
    """
    size = len(document.grid)
    if document.falling_diagonal != document.rising_diagonal:
        yield [
            (index, index if document.falling_diagonal else size - 1 - index)
            for index in range(size)
        ]
    if document.disjointgroups:
        members = defaultdict(list)
        for cell, region in zip(_all_cells(size), regions, strict=True):
            members[region].append(cell)
        yield from zip(*members.values(), strict=False)
    yield from (shape.cells for shape in document.extraregion)


def _cell_constraints(document: Document) -> Iterator[Fields]:
    """Yield the constraints that are shown inside cells.

    They are candidates, cages that allow repeats, odd and even, minimum and maximum, and clones.
    """
    size = len(document.grid)
    for row, column in _all_cells(size):
        square = document.grid[row][column]
        # A setter who enters a given leaves the cell's earlier pencil marks in the document.
        if square.candidates and not (square.given and square.value):
            yield {"type": "candidates", "cells": [(row, column)], "values": square.candidates}
    for cage in document.killercage:
        # A little killer is a sum whose values may repeat, which is all that this cage asks.
        if cage.value and not cage.unique:
            yield {"type": "little_killer", "cells": cage.cells, "sum": cage.value}
    for name in ("odd", "even"):
        yield from ({"type": name, "cells": [clue.cell]} for clue in getattr(document, name))
    # A maximum is greater than each neighbour that is not a maximum too. A minimum is the reverse.
    for clues, order in (document.maximum, 1), (document.minimum, -1):
        cells = dict.fromkeys(clue.cell for clue in clues)
        for (row, column), (down, across) in product(cells, [(-1, 0), (0, -1), (0, 1), (1, 0)]):
            other = row + down, column + across
            if not _is_on_board((row, column), size):
                raise MalformedJob(f"{cell_name(row, column)} is off the board", "")
            if other not in cells and _is_on_board(other, size):
                yield {"type": "greater", "cells": [(row, column), other][::order]}
    for number, clone in enumerate(document.clone):
        if len(clone.cells) != len(clone.clones):
            raise MalformedJob("a clone's two halves differ in size", f"/clone/{number}")
        pairs = zip(clone.cells, clone.clones, strict=True)
        yield from ({"type": "equal", "cells": [*pair]} for pair in pairs)


def _edge_constraints(document: Document) -> Iterator[Fields]:
    """Yield the constraints that are shown between cells: dots, X and V, and quadruples."""
    for key, kind in _DOTS.items():
        for dot in getattr(document, key):
            yield {
                "type": kind,
                "cells": dot.cells,
                **({} if dot.value is None else {key: dot.value}),
            }
    yield from ({"type": xv.value.lower(), "cells": xv.cells} for xv in document.xv if xv.value)
    for circle in document.quadruple:
        if circle.values:
            yield {"type": "quadruple", "cells": circle.cells, "values": circle.values}


def _line_constraints(document: Document) -> Iterator[Fields]:
    """Yield the constraints for arrows and other lines."""
    for arrow in document.arrow:
        circle = set(arrow.cells)
        for line in arrow.lines:  # Each starts in the circle.
            if shaft := [cell for cell in line if cell not in circle]:
                yield {"type": "arrow", "circle": sorted(circle), "cells": shaft}
    for key, (kind, field) in _LINES.items():
        for shape in getattr(document, key):
            more = {field: shape.value} if field and shape.value is not None else {}
            for line in shape.lines or [shape.cells]:
                cells = [*dict.fromkeys(line)] if kind == "renban" else line
                # A line of one cell is left by a stray click. A between line or a zipper with only
                # its two ends constrains nothing.
                if len(line) != 1 and not (len(line) == 2 and kind in ("between", "zipper")):
                    yield {"type": kind, "cells": cells, **more}


def _outside_constraints(document: Document) -> Iterator[Fields]:
    """Yield the constraints for the clues outside the grid."""
    for key, (kind, field) in _OUTSIDE.items():
        for number, clue in enumerate(getattr(document, key)):
            if clue.value or (clue.value == 0 and kind == "sandwich"):
                cells = _cells_seen_from(clue, len(document.grid), kind == "little_killer")
                if not cells:
                    raise MalformedJob(
                        f"{key}.{number} does not point at the grid", f"/{key}/{number}"
                    )
                yield {"type": kind, "cells": cells, field: clue.value}


def _cells_seen_from(clue: Clue, size: int, is_diagonal: bool) -> list[Cell]:
    """Return the cells that a clue outside the grid points at, nearest first, if there are any."""
    row, column = clue.cell
    # The step towards the grid: 1 from above or from the left, -1 from below or from the right.
    down, across = (row < 0) - (row >= size), (column < 0) - (column >= size)
    if is_diagonal:
        down, across = _DIAGONALS.get(clue.direction.upper(), (0, 0))
    axes_moved = abs(down) + abs(across)
    if _is_on_board(clue.cell, size) or axes_moved != (2 if is_diagonal else 1):
        return []
    cells = [(row + down * step, column + across * step) for step in range(1, size + 1)]
    return [cell for cell in cells if _is_on_board(cell, size)]


def _negative_constraints(document: Document) -> Iterator[Fields]:
    """Yield the constraint on neighbouring cells that have no dot, X or V between them, if any."""
    # "Nonconsecutive" means the same as "all white dots are given".
    names = dict.fromkeys(("difference",) * document.nonconsecutive + document.negative)
    if others := names.keys() - _NEGATIVES:
        raise unsupported_rule(f"negative {min(others)}", "/negative")
    if "ratio" in names and any(dot.value not in (None, 2) for dot in document.ratio):
        raise unsupported_rule("negative ratio, with ratios other than 2", "/negative")
    if names:
        yield {"type": "no_unmarked", "of": [kind for name in names for kind in _NEGATIVES[name]]}


def _is_on_board(cell: Cell, size: int) -> bool:
    return 0 <= min(cell) <= max(cell) < size
