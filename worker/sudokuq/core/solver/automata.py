"""Turn an automaton into a table, and a short sum into an automaton."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from sudokuq.core.blocks import Automaton

_MOST_TRANSITIONS = 400_000  # Of one automaton, which is about half a second of work.
_FEW_TRANSITIONS = 10_000  # Tables as small as this are kept for later rule sets.


class TransitionTable(NamedTuple):
    """For each state that can still be accepted, the next one by value. State 0 is the start."""

    transitions: list[dict[int, int]]
    accepting: set[int]
    cost: int


def tabulate(automaton: Automaton, size: int) -> TransitionTable | None:
    """None if it is too large."""
    return _small_table(automaton, size) or _table(automaton, size, _MOST_TRANSITIONS)


@lru_cache(maxsize=256)
def _small_table(automaton: Automaton, size: int) -> TransitionTable | None:
    return _table(automaton, size, _FEW_TRANSITIONS)


def _table(automaton: Automaton, size: int, most: int) -> TransitionTable | None:
    states, values = [automaton.start()], range(1, size + 1)
    numbers, transitions, sources = {states[0]: 0}, [], defaultdict(list)
    for number, state in enumerate(states):
        if len(states) * size > most:
            return None
        found = {}
        for value in values:
            if (after := automaton.step(state, value)) is not None:
                found[value] = target = numbers.setdefault(after, len(states))
                sources[target].append(number)
                if target == len(states):
                    states.append(after)
        transitions.append(found)

    accepting = [number for number, state in enumerate(states) if automaton.accepts(state)]
    live, todo = set(accepting), list(accepting)
    while todo:
        todo += (new := set(sources[todo.pop()]) - live)
        live |= new
    kept = {old: new for new, old in enumerate(sorted(live | {0}))}
    return TransitionTable(
        [{value: kept[to] for value, to in transitions[old].items() if to in live} for old in kept],
        {kept[number] for number in accepting},
        len(states) * size,
    )


@dataclass(frozen=True)
class SumAutomaton(Automaton):
    """A weighted sum. Each of `runs` is a weight, and so many cells that repeat no value.

    A state is the cells read, what is left of the total, and the values of this run, as bits.
    """

    size: int
    parts: Sequence[tuple[int, int]]
    total: int

    def start(self) -> tuple[int, int, int]:
        return 0, self.total, 0

    def step(self, state: tuple[int, int, int], value: int) -> tuple[int, int, int] | None:
        read, left, used = state
        if read == len(self._cells) or used >> value & 1:
            return None
        weight, ends_run, least, most = self._cells[read]
        left -= weight * value
        if not least <= left <= most:
            return None
        return read + 1, left, 0 if ends_run else used | 1 << value

    def accepts(self, state: tuple[int, int, int]) -> bool:
        return state[:2] == (len(self._cells), 0)

    @cached_property
    def _cells(self) -> list[tuple[int, bool, int, int]]:
        """Each one's weight, whether it ends a run, and the bounds of the sum after it."""
        cells, least, most = [], 0, 0
        for weight, count in reversed(self.parts):
            for later in range(count):
                cells.append((weight, not later, least, most))
                low, high = weight * (later + 1), weight * (self.size - later)
                least, most = (
                    (least + low, most + high) if weight > 0 else (least + high, most + low)
                )
        return cells[::-1]
