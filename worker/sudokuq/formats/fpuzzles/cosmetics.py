"""Decide whether the cosmetic shapes of a puzzle are mere decoration or may be rules.

f-puzzles lets a setter draw lines, circles and text that mean nothing to a program. Editors draw
them to display a rule that the JSON also states, and setters draw them for rules that the format
has no key for. A shape counts as decoration if it covers just the cells of imported rules.
"""

import re
from typing import Any

from sudokuq.models.rules import MAX_CONSTRAINTS

# Rules that cover an area, so a line drawn over their cells is not a picture of them.
_AREAS = {"killercage", "clone", "odd", "even", "minimum", "maximum"}
# A position such as R1C2. A cosmetic shape may lie between cells or outside the grid.
_CELL = re.compile(r"R-?[\d.]+C-?[\d.]+")


class Cosmetics:
    """Collects the cosmetic shapes of one document, and the cells of its imported rules."""

    def __init__(self) -> None:
        self._imported: set[frozenset[str]] = set()
        # The subset of `_imported` that a drawn line may depict.
        self._imported_lines: set[frozenset[str]] = set()
        # By key: each shape's cells, and whether an editor generated the shape for a rule.
        self._shapes: dict[str, set[tuple[frozenset[str], bool]]] = {}

    def note_imported(self, key: str, shape: dict[str, Any]) -> None:
        """Record the cells of an imported rule.

        Its circle and each of its lines are recorded separately, as a shape may depict just one.
        """
        lines = shape["lines"] if isinstance(shape.get("lines"), list) else []
        components = (shape.get("cell"), shape.get("cells"), shape.get("cloneCells"), *lines)
        self._imported.update(map(_cells_in, components))
        if key not in _AREAS:
            self._imported_lines.update(map(_cells_in, components))

    def add(self, key: str, shape: dict[str, Any]) -> None:
        """Record a cosmetic shape, unless it has no position."""
        if cells := _cells_in([shape.get(name) for name in ("cell", "cells", "lines")]):
            is_generated = bool(shape.get("fromConstraint") or shape.get("isNewConstraint"))
            self._shapes.setdefault(key, set()).add((cells, is_generated))

    def split(self) -> tuple[list[str], list[str]]:
        """Return the keys whose shapes only depict imported rules, and then the other keys."""
        decorative = [key for key in self._shapes if self._is_decorative(key)]
        return decorative, [key for key in self._shapes if key not in decorative]

    def _is_decorative(self, key: str) -> bool:
        """Whether every shape under a key depicts imported rules. Too many are not examined."""
        shapes = self._shapes[key]
        imported = self._imported_lines if key == "line" else self._imported
        return len(shapes) <= MAX_CONSTRAINTS and all(
            _depicts_imported_rules(*shape, imported) for shape in shapes
        )


def _depicts_imported_rules(
    cells: frozenset[str], is_generated: bool, imported: set[frozenset[str]]
) -> bool:
    """Whether a shape's cells are exactly those of one or more imported rules.

    A shape that an editor generated may also cover only some of a rule's cells, such as one end.
    """
    if is_generated and any(cells <= each for each in imported):
        return True
    return cells == frozenset[str]().union(*filter(cells.issuperset, imported))


def _cells_in(value: Any) -> frozenset[str]:
    """Return the names of all the positions that a value mentions, at any depth."""
    return frozenset(_CELL.findall(str(value).upper()))
