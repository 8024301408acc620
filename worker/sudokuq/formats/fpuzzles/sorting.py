"""Sort the keys of a document into rules that we import, labels, and what may hide a rule.

Setters' tools add to the format. They put settings in `metadata`, or in a cage's value as
`name: value`, and they draw the rules that the format has no key for.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from sudokuq.errors import MalformedJob
from sudokuq.formats.fpuzzles.document import Document, lacking
from sudokuq.formats.fpuzzles.drawing import Drawing
from sudokuq.formats.parts import Parts
from sudokuq.formats.parts.contents import holds_cells
from sudokuq.formats.parts.rule_names import is_classic, is_off

_IMPORTED = {field.alias or name for name, field in Document.model_fields.items()}
_FLAGS = {f.alias or name for name, f in Document.model_fields.items() if f.annotation is bool}
_DRAWN = {"line", "rectangle", "circle", "text", "cage"}
_DESCRIPTIONS = {"ruleset", "rules"}
# Words for people, fog, and settings of programs.
_LABEL = re.compile(
    r"title|author|id|source|(success|msg)\w+|fog\w*|fow|triggereffect"
    r"|highlightconflicts|disabledlogic|truecandidatesoptions"
)
_SUMS = {"killercage", "cage", "littlekillersum", "sandwichsum", "xsum", "skyscraper"}
_CELL_KEYS = {"cell", "cells", "lines", "cloneCells"}
_PLAYERS_KEYS = {"centerPencilMarks", "cornerPencilMarks", "highlight", "candidates"}
_SQUARE_KEYS = {"value", "given", "region", "givenPencilMarks", *_PLAYERS_KEYS}
_SETTING = re.compile(r"\s*([A-Za-z][\w+ -]{1,30}?)\s*:\s*(.+)", re.DOTALL)
_NUMBER, _LETTER = re.compile(r"\s*-?\d*\s*"), re.compile("[XVxv]?")


class Sorted:
    """`rules` is the document with only what we import, and `solution` is its setter's."""

    def __init__(self, document: Mapping[str, Any], parts: Parts) -> None:
        self._parts, self.drawing = parts, Drawing()
        self.solution: Any = None
        self.described: list[str] = []
        self.rules: dict[str, Any] = {}
        for key, value in document.items():
            # Ignoring `cage` leaves out its drawing, and keeps the rules that cages carry.
            if key != "cage" and parts.is_ignored(str(key)):
                parts.skip(str(key))
            else:
                self._sort_key(str(key), value)

    def _sort_key(self, key: str, value: Any) -> None:
        if key == "grid" and _is_list_of(list, value):
            self.rules[key] = [[*self._squares(at, row)] for at, row in enumerate(value, 1)]
        elif key == "metadata" and isinstance(value, dict):
            for name, each in value.items():
                self._sort_setting(str(name), each, "metadata.")
        elif key == "negative" and _is_list_of(str, value):
            self.rules[key] = [name for name in value if not _LABEL.fullmatch(name)]
        elif key in (*_IMPORTED, *_DRAWN) and _is_list_of(dict, value):
            for shape in value:
                self._sort_shape(key, shape)
        elif key in _IMPORTED:
            self.rules[key] = value or self.rules.get(key, value)  # A setting may have come first.
        else:
            self._sort_setting(key, value)

    def _sort_setting(self, name: str, value: Any, outer: str = "") -> None:
        plain = name.casefold().replace("_", "")
        if not value or is_off(str(value)):
            return
        if _LABEL.fullmatch(plain) or any(map(self._parts.is_ignored, (name, outer + name))):
            self._parts.skip(outer + name)
        elif plain in _FLAGS:
            self.rules[plain] = True
        elif plain == "solution":
            self.solution = value
        elif plain in _DESCRIPTIONS:
            self.described += [] if is_classic(str(value)) else [outer + name]
        elif plain == "norowcol" or (not outer and (value is True or _is_list_of(dict, value))):
            raise lacking(outer + name, can_be_ignored=True)
        else:
            self._parts.check([(outer + name, value)])

    def _sort_shape(self, key: str, shape: dict[str, Any]) -> None:
        own_key, value = key, shape.get("value")
        if key in ("cage", "killercage") and (setting := _as_setting(value, shape)):
            self._sort_setting(*setting)
            return
        if value == "?" and key in _SUMS:  # The solver has to work the number out.
            shape = shape | {"value": None}
        if key in ("cage", "killercage"):
            key, shape = _as_cage(key, shape)
        value, allowed = shape.get("value"), _LETTER if key == "xv" else _NUMBER
        if key in _DRAWN or (isinstance(value, str) and not allowed.fullmatch(value)):
            # A value such as `<5` belongs to some other rule.
            name = own_key if own_key in _DRAWN else f"{own_key}.value"
            if not self._parts.is_ignored(name):
                self.drawing.add(name, shape)
            return
        for name in shape.keys() - _CELL_KEYS:
            if holds_cells(str(shape[name])) and not self._parts.is_ignored(f"{key}.{name}"):
                raise lacking(f"{key}.{name}", can_be_ignored=True)
        self._add(key, shape)

    def _squares(self, row: int, squares: Iterable[Any]) -> Iterator[Any]:
        for column, square in enumerate(squares, 1):
            others = square.keys() - _SQUARE_KEYS if isinstance(square, dict) else ()
            for key in sorted(key for key in others if square[key]):
                shape = {"cell": f"R{row}C{column}"}
                if self._parts.is_ignored(key):
                    self._parts.skip(key)
                elif key == "parity" and str(square[key]).casefold() in ("odd", "even"):
                    self._add(square[key].casefold(), shape)
                else:  # A colour, for one.
                    self.drawing.add(key, shape)
            yield square

    def _add(self, key: str, shape: dict[str, Any]) -> None:
        if not isinstance(shapes := self.rules.setdefault(key, []), list):
            raise MalformedJob(f"{key} must be a list of objects", f"/{key}")
        shapes.append(shape)
        self.drawing.note_imported(key, shape)


def _as_setting(value: Any, cage: dict[str, Any]) -> tuple[str, Any] | None:
    """Return the name and value of the setting that a cage only carries, if it is such a cage."""
    if not isinstance(value, str):
        return None
    name = value.strip().casefold()
    if name in (*_FLAGS, "norowcol") or _LABEL.fullmatch(name):
        return name, True
    setting = _SETTING.fullmatch(value)
    return (setting[1], setting[2]) if setting else None


def _as_cage(key: str, cage: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """A drawn `cage` is a killer cage if it says that it has a `sum`, or that it is `unique`."""
    if key == "cage" and not cage.get("unique") and not cage.get("sum"):
        return key, cage
    is_unique = cage.get("unique", key == "killercage")
    return "killercage", cage | {"unique": is_unique, "value": cage.get("sum") or cage.get("value")}


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, kind) for v in value)
