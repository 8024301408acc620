"""Classify the parts of a file that are not boards, as `sudokuq.formats.parts` describes.

Each reader makes a `PartClassifier` and passes it the columns, keys or fields that the reader does
not use. The classifier returns the rules among them, records the labels (metadata that cannot
change a verdict), and raises MalformedJob for the rest.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from enum import Enum
from typing import Any, NamedTuple, TypeAlias

from pydantic_core import from_json, to_json

from sudokuq.errors import MalformedJob
from sudokuq.formats.cell_syntax import CellSyntax
from sudokuq.formats.names import flag_with, normalise_name
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.parts import contents, layouts, rule_names
from sudokuq.formats.parts.reply_names import extract_flags

# A part's name and its value.
NamedPart: TypeAlias = tuple[str, Any]

_TITLES = "titles"  # What `--ignore` calls the lines of words between boards.
# Names are cut to this length, and `--explain` lists at most this many labels.
_MAX_NAME_LENGTH = 80
_MAX_LABELS = 30
_MIN_ANSWER_LENGTH = 16  # A shorter value is a score or a word such as "correct".
# A score such as 0.9871, which may be as long as an answer.
_SCORE = re.compile(r"-?\d\.\d+")
# The start of a compressed f-puzzles document, as in a link.
_PACKED_PUZZLE = re.compile(r"N4Ig[\w+/%=-]{20}")
# A name and its value, written as `name: value`, `name = value` or `[name] value`.
_SETTING = re.compile(r"[\s\[]*([^\W\d][\w -]{1,30}?)\s*[:=\]](.*)")
# Plain text that is shorter than a 4×4 board and names no cell such as r1c1.
_SHORT_LABEL = re.compile(r"(?:(?![Rr]\d)[\w .-]){0,15}")
# A key that numbers a row or a cell: `3`, `row_3`, `r1c3` or `a3`.
_INDEX = re.compile(r"(row\W?|row_|r\d+c|[a-i])?\d+", re.IGNORECASE)


class Risk(Enum):
    """The ways in which a part could change a verdict. Each value is the text of its error."""

    GRID = "holds a grid too"
    GRID_IN_TEXT = "holds a grid inside other text"
    ANSWER = "may hold an answer that is not a whole grid, and so would not be judged"
    CELLS = "lists cells, so it may be a rule"
    MAP = "holds a map of regions; name it 'regions' to have it used"
    RULE = "looks like a rule, which would not be checked"


class Concern(NamedTuple):
    """A part, by name, that could change a verdict."""

    name: str
    risk: Risk


class PartClassifier:
    """Classifies the parts of one file as rules, labels or errors.

    `noun` is what error messages call a part, such as "column". `labels` collects the names of the
    labels seen so far, as an ordered set. A reader puts in `handled` the names of the parts that it
    deals with itself.
    """

    def __init__(self, options: ReadOptions, noun: str) -> None:
        self._noun, self._syntax = noun, CellSyntax(options)
        self._ignored = {normalise_name(name)[:_MAX_NAME_LENGTH] for name in options.ignore}
        self._is_column_chosen = options.column is not None or options.extract
        self.labels: dict[str, None] = {}
        self.handled: set[str] = set()

    def is_ignored(self, name: str) -> bool:
        """Whether `--ignore` names the part.

        That flag's value was split at commas, so a name with a comma must match in every piece.
        """
        if not self._ignored:
            return False
        return set(map(normalise_name, name[:_MAX_NAME_LENGTH].split(","))) <= self._ignored

    def without_ignored(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Return the fields that `--ignore` does not name, and record the others as labels."""
        if not self._ignored:
            return fields
        for name in filter(self.is_ignored, fields):
            self.record_label(name)
        return {name: value for name, value in fields.items() if not self.is_ignored(name)}

    def record_label(self, name: str) -> None:
        """Record a part as a label, for `--explain`."""
        if len(self.labels) < _MAX_LABELS:
            self.labels[name[:_MAX_NAME_LENGTH]] = None

    def rules_in(
        self, parts: Iterable[NamedPart], size: int, columns: Collection[str] = ()
    ) -> dict[str, Any]:
        """Return the cages and regions among the parts beside one board, as a job's `rules`.

        Raises MalformedJob if any other part could change the verdict. `columns` names the parts
        that the error may suggest for `--column`.
        """
        rules: dict[str, Any] = {}
        to_inspect = [part for part in parts if not self._is_known_harmless(*part)]
        others = [
            part for part in self._flatten(to_inspect) if not self._add_to_rules(*part, size, rules)
        ]
        for name, value in others:
            # A part such as `type: killer` is harmless if the cages themselves were found.
            is_redundant = rules and rule_names.only_names_used_rules(_as_text(value), name, rules)
            if not is_redundant and (risk := self.risk_of(name, value, size)):
                raise self.error(Concern(name, risk), columns)
        return rules

    def check(self, parts: Iterable[NamedPart], size: int = 9) -> None:
        """Raise MalformedJob unless all the parts are labels.

        This is for parts that belong to no single board, so that cages and regions cannot be used.
        """
        for concern in self.concerns(parts, size):
            raise self.error(concern)

    def check_title(self, number: int, line: str, size: int) -> None:
        """Raise MalformedJob if a line of words between boards lists cells or states a rule."""
        if self.is_ignored(_TITLES):
            return
        setting = _SETTING.match(line)  # With no value, it is a heading such as `Cages:`.
        is_rule = setting and rule_names.states_a_rule(setting[1], setting[2].strip() or "on", size)
        if is_rule or contents.holds_cells(line) or rule_names.title_names_a_variant(line):
            raise MalformedJob(
                f"line {number} looks like a rule, which would not be checked: give the rules "
                f"with --rules, and start the line with # or give --ignore {_TITLES}"
            )

    def concerns(self, parts: Iterable[NamedPart], size: int) -> Iterator[Concern]:
        """Yield the parts that could change a verdict, and record the others as labels."""
        for name, value in self._flatten(parts):
            if risk := self.risk_of(name, value, size):
                yield Concern(name, risk)

    def are_labels(self, name: str, values: Sequence[Any], size: int) -> bool:
        """Whether all of a column's values are labels. Most columns are cleared in one step."""
        is_suspect_name = rule_names.may_state_a_rule(name) or rule_names.names_an_answer(name)
        try:
            if not is_suspect_name and contents.are_plain_labels(values, size):
                return True
            values = [*set(values)]
        except TypeError:  # They are not all text.
            pass
        parts = self._flatten((name, value) for value in values)
        return not any(self.risk_of(*part, size) for part in parts)

    def risk_of(self, name: str, value: Any, size: int) -> Risk | None:
        """Return how a part could change a verdict, or else record it as a label and return
        None.
        """
        text, risk = _as_text(value), None
        # A map of regions takes 1 to 8 characters for each cell, separators included.
        is_as_long_as_a_map = size**2 <= len(text) <= 8 * size**2
        if contents.holds_cells(text):
            risk = Risk.CELLS
        elif is_as_long_as_a_map and contents.is_region_map(self._syntax.cells(text)):
            risk = Risk.MAP
        elif rule_names.states_a_rule(name, text, size) or _holds_cages_or_regions(name, text):
            risk = Risk.RULE
        elif not self._is_column_chosen:
            risk = self._risk_of_other_board(name, text, size)
        if not risk and value is not None:
            self.record_label(name)
        return risk

    def error(self, concern: Concern, columns: Collection[str] = ()) -> MalformedJob:
        """Return the error for a concern, which suggests the flags that would resolve it."""
        name = concern.name[:_MAX_NAME_LENGTH]
        remedy = f"{flag_with('--ignore', name)} if it is only a label"
        if concern.risk is Risk.GRID and name in columns:
            remedy = f"{flag_with('--column', name)} to judge it, or {remedy}"
        if concern.risk is Risk.GRID_IN_TEXT:
            remedy = f"{extract_flags(name, columns)} to judge such text, or {remedy}"
        return MalformedJob(f"{self._noun} {name!r} {concern.risk.value}: give {remedy}")

    def _is_known_harmless(self, name: str, value: Any) -> bool:
        """Whether a part needs no inspection, as is true of most.

        That is so if the reader handles it, or if it is a short value under a known label's name.
        """
        if name in self.handled:
            return True
        is_short = type(value) in (int, float, str) and _SHORT_LABEL.fullmatch(str(value))
        return bool(is_short) and name in self.labels and not rule_names.may_state_a_rule(name)

    def _flatten(self, parts: Iterable[NamedPart], outer: str = "") -> Iterator[NamedPart]:
        """Yield the parts that are not ignored, with an object's keys as `outer.inner`."""
        for key, value in parts:
            name = outer + normalise_name(key)
            if name in self.handled:
                continue
            if self.is_ignored(name):
                self.record_label(name)
            elif _is_group(name, value):
                yield from self._flatten(value.items(), f"{name}.")
            else:
                yield name, value

    def _add_to_rules(self, name: str, value: Any, size: int, rules: dict[str, Any]) -> bool:
        """Add a part to `rules` if it holds cages or regions, and return whether it was added.

        Raises MalformedJob if the part is meant as cages or regions but cannot be read.
        """
        if not rule_names.may_state_a_rule(name):
            return False
        if not _holds_cages_or_regions(name, _as_text(value)):
            return False
        # In a table's cell, a list arrives as text: JSON, or Python's repr with tuples.
        if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
            with suppress(ValueError):
                value = from_json(value.translate(str.maketrans("'()", '"[]')))
        is_cages = rule_names.name_letters(name) in rule_names.CAGE_NAMES
        if (field := "cages" if is_cages else "regions") in rules:
            return False
        try:
            rules[field] = (
                layouts.read_cages(value, size)
                if is_cages
                else layouts.read_regions(value, size, self._syntax)
            )
        except ValueError as error:
            ignore = flag_with("--ignore", name[:_MAX_NAME_LENGTH])
            message = f"{self._noun} {name!r} cannot be read as {field}: {error}; or give {ignore}"
            raise MalformedJob(message, f"/rules/{field}") from None
        return True

    def _risk_of_other_board(self, name: str, text: str, size: int) -> Risk | None:
        """Return a risk if the part may hold the board that the user wants judged."""
        if _PACKED_PUZZLE.search(text):
            return Risk.GRID
        if contents.holds_grid(text, size, self._syntax):
            return Risk.GRID if self._is_only_a_board(text, size) else Risk.GRID_IN_TEXT
        is_answer = rule_names.names_an_answer(name) and not _SCORE.fullmatch(text)
        return Risk.ANSWER if is_answer and len(text) >= _MIN_ANSWER_LENGTH else None

    def _is_only_a_board(self, text: str, size: int) -> bool:
        """Whether text is a board and nothing else, allowing for two cells too many."""
        cells = self._syntax.cells(text)
        return len(cells) <= size**2 + 2 and self._syntax.resembles_board(text)


def labels_choice(*classifiers: PartClassifier) -> dict[str, str]:
    """Return the entry of `Reading.choices` that lists the labels seen so far, if any."""
    labels = dict.fromkeys(name for classifier in classifiers for name in classifier.labels)
    return {"--ignore": f"skipped as labels: {', '.join(map(repr, labels))}"} if labels else {}


def _as_text(value: Any) -> str:
    # Binary data, such as an image, cannot state a rule.
    if isinstance(value, bytes):
        return value.decode() if value.isascii() else ""
    if isinstance(value, list | dict):
        return to_json(value, fallback=str, bytes_mode="hex").decode()
    return "" if value is None else str(value)


def _is_group(name: str, value: Any) -> bool:
    """Whether a value is an object whose keys are parts in their own right.

    An object is a single part if its name may be a rule's, or if most keys number rows or cells.
    """
    if not isinstance(value, dict) or rule_names.may_state_a_rule(name):
        return False
    return 2 * sum(bool(_INDEX.fullmatch(str(key))) for key in value) <= len(value)


def _holds_cages_or_regions(name: str, text: str) -> bool:
    """Whether a part is meant as cages or regions. A short `region` is a geographic one."""
    name = rule_names.name_letters(name)
    if name not in rule_names.REGION_NAMES:
        return name in rule_names.CAGE_NAMES and not rule_names.is_off(text)
    # A map of regions has at least 16 characters, and repeats each about three times or more.
    characters = [*filter(str.isalnum, text)]
    return len(characters) >= max(16, 3 * len(set(characters))) or contents.holds_cells(text)
