"""Put a step into words for a player.

Every number in the text is a value, unless it is part of the name of a cell or a house. That is
how `models.answers` can write the values in another alphabet.
"""

from collections import defaultdict
from collections.abc import Iterable

from sudokuq.core.board import cell_name
from sudokuq.core.rules import RuleSet
from sudokuq.core.techniques import catalog
from sudokuq.core.techniques.layout import house_of, houses_of, layout_of
from sudokuq.core.techniques.solving import Step


class Explanation:
    """The `text` of one step, and the `cells` of its pattern."""

    def __init__(self, rules: RuleSet, step: Step) -> None:
        self._layout, self._houses, self._step = layout_of(rules), houses_of(rules), step
        self._premises = [requirement for requirement, _ in step.premises]
        self.cells = self._cells_of(self._premises)
        self.text = self._removal() if step.placed is None else self._placement(step.placed)

    def _placement(self, placed: int) -> str:
        cell, value = self._cell(placed >> 4), _value(placed)
        if self._step.technique == "beyond":
            return f"None of the techniques helps here. {cell} is {value}."
        if self._is_cell(self._premises[0]):
            return f"{value} is the only value left for {cell}."
        return f"{cell} is the only place left for {value} in {self._house(self._premises[0])}."

    def _removal(self) -> str:
        search, name = self._step.search, catalog.TECHNIQUE_NAMES[self._step.technique]
        match search:
            case catalog.LOCKED:
                reason = self._confinement(self._premises)
            case catalog.NAKED_SUBSET:
                name, values = f"naked {name}", self._values_of(self._premises)
                reason = f"{self._list(self.cells)} hold {_join(values)} between them"
            case catalog.HIDDEN_SUBSET:
                name, reason = f"hidden {name}", self._confinement(self._premises)
            case catalog.FISH:
                reason = self._fish()
            case catalog.WING:
                cells = _join(map(self._with_candidates, self._premises))
                value = _value(self._step.removals[0])
                reason = f"{cells} cannot all be filled unless one of them is {value}"
            case catalog.DEADLY_LOOP | catalog.GRAVE:
                reason = self._deadly_pattern()
            case _:
                reason = self._chain()
        return f"{name[0].upper()}{name[1:]}: {reason}. So remove {self._removals()}."

    def _confinement(self, requirements: list[int]) -> str:
        """Say where some values of one house can go."""
        values, cells = self._values_of(requirements), sorted(self._cells_of(requirements))
        places = self._list(cells, "or" if len(values) == 1 else "and")
        return f"in {self._house(requirements[0])}, {_join(values)} can go only in {places}"

    def _fish(self) -> str:
        is_in_rows = self._house(self._premises[0]).startswith("row")
        crossing = sorted({divmod(cell, self._layout.size)[is_in_rows] for cell in self.cells})
        lines = _join(f"{'column' if is_in_rows else 'row'} {index + 1}" for index in crossing)
        value = _value(self._step.removals[0])
        return f"in {_join(map(self._house, self._premises))}, {value} can go only in {lines}"

    def _deadly_pattern(self) -> str:
        count = self._step.deadly_cells
        pattern, others = self._premises[:count], self._premises[count:]
        if self._step.search == catalog.GRAVE:
            danger = "every blank cell would be left with two values that could be swapped"
        else:
            pair = _join(self._values_of(pattern[:1]))
            danger = f"{self._list(pattern)} would hold only {pair}, which could be swapped"
        guardians = _join(map(self._candidate, self._step.named), "or")
        reason = f"the solution is unique, so {guardians}, or else {danger}"
        if others and self._is_cell(others[0]):
            cells = _join(map(self._with_candidates, others))
            return f"{reason}. With {cells}, that uses up {_join(self._values_of(others))}"
        return f"{reason}. And {self._confinement(others)}" if others else reason

    def _chain(self) -> str:
        (start, *implied), (*reasons, emptied) = self._step.named, self._premises
        links = [
            self._candidate(candidate) + ("" if self._is_cell(why) else f" (in {self._house(why)})")
            for candidate, why in zip(implied, reasons, strict=True)
        ]
        if self._is_cell(emptied):
            end = f"no value for {self._cell(emptied)}"
        else:
            end = f"no place for {self._values_of([emptied])[0]} in {self._house(emptied)}"
        return f"{self._candidate(start)} would force {_join(links)}, which leaves {end}"

    def _removals(self) -> str:
        cells_by_value, values_by_cells = defaultdict(list), defaultdict(list)
        for candidate in self._step.removals:
            cells_by_value[_value(candidate)].append(candidate >> 4)
        for value in sorted(cells_by_value, key=int):
            values_by_cells[self._list(cells_by_value[value])].append(value)
        parts = [f"{_join(values)} from {cells}" for cells, values in values_by_cells.items()]
        return ", and ".join(parts)

    def _options(self, requirements: list[int]) -> list[int]:
        members, options = self._layout.members, self._step.options
        return [
            candidate
            for requirement in requirements
            for position, candidate in enumerate(members[requirement].tolist())
            if options[requirement] >> position & 1
        ]

    def _cells_of(self, requirements: list[int]) -> list[int]:
        return list(dict.fromkeys(candidate >> 4 for candidate in self._options(requirements)))

    def _values_of(self, requirements: list[int]) -> list[str]:
        return sorted({*map(_value, self._options(requirements))}, key=int)

    def _is_cell(self, requirement: int) -> bool:
        return requirement < self._layout.cell_count

    def _house(self, requirement: int) -> str:
        house = self._houses[house_of(self._layout, requirement)]
        return f"{house.rule} {(house.number or 0) + 1}"

    def _cell(self, cell: int) -> str:
        return cell_name(*divmod(cell, self._layout.size))

    def _list(self, cells: Iterable[int], last: str = "and") -> str:
        return _join(map(self._cell, cells), last)

    def _with_candidates(self, cell: int) -> str:
        return f"{self._cell(cell)} ({'/'.join(self._values_of([cell]))})"

    def _candidate(self, candidate: int) -> str:
        return f"{self._cell(candidate >> 4)}={_value(candidate)}"


def _value(candidate: int) -> str:
    return str((candidate & 15) + 1)


def _join(words: Iterable[str], last: str = "and") -> str:
    *others, final = words
    return f"{', '.join(others)} {last} {final}" if others else final
