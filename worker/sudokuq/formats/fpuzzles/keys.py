"""Classify the keys of an f-puzzles document: rules to import, metadata, and possible hidden rules.

Setters' tools extend the format. They put settings in `metadata`, or in a cage's value as `name:
value`, and they draw the rules that the format has no key for.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from sudokuq.errors import MalformedJob
from sudokuq.formats.fpuzzles.cosmetics import Cosmetics
from sudokuq.formats.fpuzzles.document import Document, unsupported_rule
from sudokuq.formats.parts.classifier import PartClassifier
from sudokuq.formats.parts.contents import holds_cells
from sudokuq.formats.parts.rule_names import is_classic, is_off

# The keys that `Document` has a field for, and those among them that switch a rule on.
_IMPORTED = {field.alias or name for name, field in Document.model_fields.items()}
_FLAGS = {
    field.alias or name for name, field in Document.model_fields.items() if field.annotation is bool
}
# The keys of cosmetic shapes.
_COSMETIC = {"line", "rectangle", "circle", "text", "cage"}
_DESCRIPTIONS = {"ruleset", "rules"}
# Keys that cannot change a verdict: text for people, "fog of war" that hides cells from the player,
# and the settings of programs.
_LABEL = re.compile(
    r"title|author|id|source|(success|msg)\w+|fog\w*|fow|triggereffect"
    r"|highlightconflicts|disabledlogic|truecandidatesoptions"
)
# The clues whose number may be written as "?".
_SUMS = {"killercage", "cage", "littlekillersum", "sandwichsum", "xsum", "skyscraper"}
_CELL_KEYS = {"cell", "cells", "lines", "cloneCells"}
# A player's notes in a cell.
_PLAYERS_KEYS = {"centerPencilMarks", "cornerPencilMarks", "highlight", "candidates"}
_SQUARE_KEYS = {"value", "given", "region", "givenPencilMarks", *_PLAYERS_KEYS}
# `name: value`.
_SETTING = re.compile(r"\s*([A-Za-z][\w+ -]{1,30}?)\s*:\s*(.+)", re.DOTALL)
_NUMBER, _LETTER = re.compile(r"\s*-?\d*\s*"), re.compile("[XVxv]?")


class ClassifiedKeys:
    """The keys of one document, classified. Raises MalformedJob for an unsupported rule.

    `rules` is the document with only the keys to import, and `solution` is the setter's solution,
    if any. `cosmetics` holds the drawn shapes. `described` names the keys whose text describes more
    than the ordinary rules.
    """

    def __init__(self, document: Mapping[str, Any], classifier: PartClassifier) -> None:
        self._classifier, self.cosmetics = classifier, Cosmetics()
        self.solution: Any = None
        self.described: list[str] = []
        self.rules: dict[str, Any] = {}
        for key, value in document.items():
            # `--ignore cage` drops only the cosmetic cages, later on. It keeps the killer cages and
            # settings that are stored under that key.
            if key != "cage" and classifier.is_ignored(str(key)):
                classifier.record_label(str(key))
            else:
                self._classify_key(str(key), value)

    def _classify_key(self, key: str, value: Any) -> None:
        """Classify one top-level key."""
        if key == "grid" and _is_list_of(list, value):
            self.rules[key] = [
                [*self._classify_squares(number, row)] for number, row in enumerate(value, 1)
            ]
        elif key == "metadata" and isinstance(value, dict):
            for name, each in value.items():
                self._classify_setting(str(name), each, "metadata.")
        elif key == "negative" and _is_list_of(str, value):
            self.rules[key] = [name for name in value if not _LABEL.fullmatch(name)]
        elif key in (*_IMPORTED, *_COSMETIC) and _is_list_of(dict, value):
            for shape in value:
                self._classify_shape(key, shape)
        elif key in _IMPORTED:
            self.rules[key] = value or self.rules.get(key, value)  # A setting may have come first.
        else:
            self._classify_setting(key, value)

    def _classify_setting(self, name: str, value: Any, outer: str = "") -> None:
        """Classify a named value from the top level, from `metadata` or from a cage's text.

        `outer` is the prefix of its name in messages.
        """
        plain = name.casefold().replace("_", "")
        if not value or is_off(str(value)):
            return
        if _LABEL.fullmatch(plain) or any(map(self._classifier.is_ignored, (name, outer + name))):
            self._classifier.record_label(outer + name)
        elif plain in _FLAGS:
            self.rules[plain] = True
        elif plain == "solution":
            self.solution = value
        elif plain in _DESCRIPTIONS:
            self.described += [] if is_classic(str(value)) else [outer + name]
        elif plain == "norowcol" or (not outer and (value is True or _is_list_of(dict, value))):
            raise unsupported_rule(outer + name, can_be_ignored=True)
        else:
            self._classifier.check([(outer + name, value)])

    def _classify_shape(self, key: str, shape: dict[str, Any]) -> None:
        """Classify one object in the list under `key` as a setting, a cosmetic shape or a rule."""
        original_key, value = key, shape.get("value")
        if key in ("cage", "killercage") and (setting := _as_setting(value, shape)):
            self._classify_setting(*setting)
            return
        if value == "?" and key in _SUMS:  # The solver has to work the number out.
            shape = shape | {"value": None}
        if key in ("cage", "killercage"):
            key, shape = _as_cage(key, shape)
        value, allowed = shape.get("value"), _LETTER if key == "xv" else _NUMBER
        if key in _COSMETIC or (isinstance(value, str) and not allowed.fullmatch(value)):
            # A value such as `<5` belongs to some other rule.
            name = original_key if original_key in _COSMETIC else f"{original_key}.value"
            if not self._classifier.is_ignored(name):
                self.cosmetics.add(name, shape)
            return
        for name in shape.keys() - _CELL_KEYS:
            if holds_cells(str(shape[name])) and not self._classifier.is_ignored(f"{key}.{name}"):
                raise unsupported_rule(f"{key}.{name}", can_be_ignored=True)
        self._add_rule(key, shape)

    def _classify_squares(self, row: int, squares: Iterable[Any]) -> Iterator[Any]:
        """Yield the cells of one row unchanged, and classify any unknown keys that they have."""
        for column, square in enumerate(squares, 1):
            others = square.keys() - _SQUARE_KEYS if isinstance(square, dict) else ()
            for key in sorted(key for key in others if square[key]):
                shape = {"cell": f"R{row}C{column}"}
                if self._classifier.is_ignored(key):
                    self._classifier.record_label(key)
                elif key == "parity" and str(square[key]).casefold() in ("odd", "even"):
                    self._add_rule(square[key].casefold(), shape)
                else:  # For example, a background colour.
                    self.cosmetics.add(key, shape)
            yield square

    def _add_rule(self, key: str, shape: dict[str, Any]) -> None:
        """Add a shape to the rules to import."""
        if not isinstance(shapes := self.rules.setdefault(key, []), list):
            raise MalformedJob(f"{key} must be a list of objects", f"/{key}")
        shapes.append(shape)
        self.cosmetics.note_imported(key, shape)


def _as_setting(value: Any, cage: dict[str, Any]) -> tuple[str, Any] | None:
    """Return the name and value of the setting stored in a cage's text, or None if there is
    none.
    """
    if not isinstance(value, str):
        return None
    name = value.strip().casefold()
    if name in (*_FLAGS, "norowcol") or _LABEL.fullmatch(name):
        return name, True
    setting = _SETTING.fullmatch(value)
    return (setting[1], setting[2]) if setting else None


def _as_cage(key: str, cage: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Return the key under which a cage belongs, and the cage with the fields that this key needs.

    A cosmetic `cage` becomes a `killercage` if it has a `sum` or says that it is `unique`.
    """
    if key == "cage" and not cage.get("unique") and not cage.get("sum"):
        return key, cage
    is_unique = cage.get("unique", key == "killercage")
    return "killercage", cage | {"unique": is_unique, "value": cage.get("sum") or cage.get("value")}


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, kind) for v in value)
