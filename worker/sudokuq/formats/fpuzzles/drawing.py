"""Tell drawing that only shows an imported rule from drawing that may be a rule of its own."""

import re
from typing import Any

from sudokuq.models.rules import MAX_CONSTRAINTS

_AREAS = {"killercage", "clone", "odd", "even", "minimum", "maximum"}
_CELL = re.compile(r"R-?[\d.]+C-?[\d.]+")


class Drawing:
    def __init__(self) -> None:
        self._imported: set[frozenset[str]] = set()
        self._traceable: set[frozenset[str]] = set()  # Those that a drawn line may show.
        self._shapes: dict[str, set[tuple[frozenset[str], bool]]] = {}

    def note_imported(self, key: str, shape: dict[str, Any]) -> None:
        """Drawing may cover all of a shape, or only its circle or one of its lines."""
        lines = shape["lines"] if isinstance(shape.get("lines"), list) else []
        parts = (shape.get("cell"), shape.get("cells"), shape.get("cloneCells"), *lines)
        self._imported.update(map(_cells_in, parts))
        if key not in _AREAS:
            self._traceable.update(map(_cells_in, parts))

    def add(self, key: str, shape: dict[str, Any]) -> None:
        if cells := _cells_in([shape.get(name) for name in ("cell", "cells", "lines")]):
            is_generated = bool(shape.get("fromConstraint") or shape.get("isNewConstraint"))
            self._shapes.setdefault(key, set()).add((cells, is_generated))

    def split(self) -> tuple[list[str], list[str]]:
        """Return the keys whose drawing only shows imported rules, and the other keys."""
        mirrors = [key for key in self._shapes if self._are_mirrors(key)]
        return mirrors, [key for key in self._shapes if key not in mirrors]

    def _are_mirrors(self, key: str) -> bool:
        shapes, imported = self._shapes[key], self._traceable if key == "line" else self._imported
        return len(shapes) <= MAX_CONSTRAINTS and all(_is_mirror(*s, imported) for s in shapes)


def _is_mirror(cells: frozenset[str], is_generated: bool, imported: set[frozenset[str]]) -> bool:
    """A tool marks what it draws for a rule, which may be only a part, such as one end."""
    if is_generated and any(cells <= each for each in imported):
        return True
    return cells == frozenset[str]().union(*filter(cells.issuperset, imported))


def _cells_in(value: Any) -> frozenset[str]:
    return frozenset(_CELL.findall(str(value).upper()))
