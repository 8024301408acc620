"""Turns an `Automaton` into a transition table, and defines the automaton for a short sum."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from sudokuq.core.blocks import Automaton

_MAX_TRANSITIONS = 400_000  # For one automaton. This many take about half a second.
_MAX_CACHED_TRANSITIONS = 10_000  # Tables up to this size are cached for later rule sets.


class TransitionTable(NamedTuple):
    """An automaton with numbered states. State 0 is the start.

    `transitions[state]` maps each allowed value to the next state. States that cannot lead to an
    accepting one are left out. `cost` is the number of transitions tried in building the table.
    """

    transitions: list[dict[int, int]]
    accepting: set[int]
    cost: int


def tabulate(automaton: Automaton, size: int) -> TransitionTable | None:
    """Return the automaton's table for the values 1 to `size`, or None if it is too large."""
    return _small_table(automaton, size) or _build_table(automaton, size, _MAX_TRANSITIONS)


@lru_cache(maxsize=256)
def _small_table(automaton: Automaton, size: int) -> TransitionTable | None:
    return _build_table(automaton, size, _MAX_CACHED_TRANSITIONS)


def _build_table(automaton: Automaton, size: int, max_transitions: int) -> TransitionTable | None:
    """Explore every reachable state. Return None if that takes more than `max_transitions`."""
    states, values = [automaton.start()], range(1, size + 1)
    numbers, transitions, predecessors = {states[0]: 0}, [], defaultdict(list)
    for number, state in enumerate(states):  # Breadth first: `states` grows during the loop.
        if len(states) * size > max_transitions:
            return None
        targets = {}
        for value in values:
            if (next_state := automaton.step(state, value)) is not None:
                targets[value] = target = numbers.setdefault(next_state, len(states))
                predecessors[target].append(number)
                if target == len(states):
                    states.append(next_state)
        transitions.append(targets)

    # Walk back from the accepting states to find the live ones, then drop the rest and renumber.
    accepting = [number for number, state in enumerate(states) if automaton.accepts(state)]
    live, todo = set(accepting), list(accepting)
    while todo:
        newly_live = set(predecessors[todo.pop()]) - live
        todo += newly_live
        live |= newly_live
    renumbered = {old: new for new, old in enumerate(sorted(live | {0}))}
    return TransitionTable(
        [
            {value: renumbered[to] for value, to in transitions[old].items() if to in live}
            for old in renumbered
        ],
        {renumbered[number] for number in accepting},
        len(states) * size,
    )


@dataclass(frozen=True)
class SumAutomaton(Automaton):
    """Accepts the values of cells whose weighted sum is `total`.

    The cells come in `parts`, each given as a weight and a cell count. No value may repeat within a
    part. A state is the number of cells read, what remains of the total, and a bitmask of the
    values used in the current part.
    """

    size: int
    parts: Sequence[tuple[int, int]]
    total: int

    def start(self) -> tuple[int, int, int]:
        return 0, self.total, 0

    def step(self, state: tuple[int, int, int], value: int) -> tuple[int, int, int] | None:
        position, remaining, used = state
        if position == len(self._cells) or (used >> value) & 1:
            return None
        weight, ends_part, min_rest, max_rest = self._cells[position]
        remaining -= weight * value
        if not min_rest <= remaining <= max_rest:
            return None
        return position + 1, remaining, 0 if ends_part else used | (1 << value)

    def accepts(self, state: tuple[int, int, int]) -> bool:
        return state[:2] == (len(self._cells), 0)

    @cached_property
    def _cells(self) -> list[tuple[int, bool, int, int]]:
        """For each cell: its weight, whether it ends a part, and bounds on the later cells' sum."""
        cells, min_rest, max_rest = [], 0, 0
        for weight, count in reversed(self.parts):
            for cells_after in range(count):
                cells.append((weight, not cells_after, min_rest, max_rest))
                low, high = weight * (cells_after + 1), weight * (self.size - cells_after)
                min_rest += low if weight > 0 else high
                max_rest += high if weight > 0 else low
        return cells[::-1]
