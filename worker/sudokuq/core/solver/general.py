"""The search for any size and any rules: it lays a model out for the kernel in `propagate.py`."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.board import Cells
from sudokuq.core.kernels import read_only
from sudokuq.core.solutions import Goal
from sudokuq.core.solver import propagate
from sudokuq.core.solver.automata import TransitionTable
from sudokuq.core.solver.model import Model
from sudokuq.core.solver.propagate import (
    ACCEPTING,
    CELL,
    HOUSE,
    LINE,
    NEXT_STATES,
    PAIR,
    SUM,
    WORD_BITS,
)

_WORK_A_STEP = 16_000
_SECONDS_A_CELL, _SECONDS_A_PIECE = 2e-4, 0.5

_Layout: TypeAlias = tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64], int]
_layouts: WeakKeyDictionary[Model, _Layout] = WeakKeyDictionary()


class Search:
    """The state of one search at a time."""

    def __init__(self, model: Model) -> None:
        if model not in _layouts:
            _layouts[model] = _lay_out(model)
        program, watchers, initial_scores, longest = _layouts[model]
        length = model.size**2
        self._state = np.zeros(propagate.STATE_SIZE, np.int64)
        self._arrays = (
            np.array(model.allowed),
            program.copy(),  # The kernel leaves marks in it.
            watchers,
            initial_scores,
            self._state,
            np.empty((length + 1) ** 2, np.int32),
            np.zeros(len(watchers) // length, np.int64),
            np.empty(length, np.int64),
            np.empty(longest, np.int32),
        )

    def begin(
        self, puzzles: Cells, goal: Goal, answers: NDArray[np.uint8], solutions: Cells
    ) -> int:
        """Answer the first puzzles, and return how many. Only the last of them can be UNKNOWN."""
        return self._run(puzzles[:1_000], False, goal, answers, solutions)

    def resume(self, puzzle: Cells, goal: Goal, solution: Cells) -> Iterator[int]:
        """With that last one. Yields the answer so far after each piece, while the steps last."""
        answer = np.zeros(1, np.uint8)
        while (
            int(self._state[propagate.WORK]) + propagate.WORK_PER_SLICE < goal.steps * _WORK_A_STEP
        ):
            self._run(puzzle, True, goal, answer, solution)
            yield int(answer[0])

    def _run(
        self, puzzles: Cells, resume: bool, goal: Goal, answers: NDArray[np.uint8], solutions: Cells
    ) -> int:
        most = min(goal.steps * _WORK_A_STEP, 2**60)
        args = (read_only(puzzles), int(resume), most, goal.stop_at, answers, solutions.ravel())
        seconds = _SECONDS_A_PIECE if resume else puzzles.size * _SECONDS_A_CELL
        done, work = propagate.search(*args, *self._arrays, seconds=seconds)
        goal.spend(work / _WORK_A_STEP)
        return done


def _lay_out(model: Model) -> _Layout:
    """The code, the watchers, each cell's first score, and the room that the longest line needs."""
    sums = [*model.sums, *model.implied_sums]
    lines = sorted([*model.lines, *model.implied_lines], key=lambda line: line[1].cost)
    tables = _as_bits(model.peers) if lines else []
    places: dict[object, int] = {}

    def place_of(key: object, table: TransitionTable | Sequence[int]) -> list[int]:
        if key not in places:
            places[key] = len(tables)
            tables.extend(_flat(table, model.size) if isinstance(table, TransitionTable) else table)
        return [places[key]]

    parts: list[tuple[int, Sequence[int], list[int]]] = [
        *((CELL, [cell, *sorted(peers)], []) for cell, peers in enumerate(model.peers)),
        *((PAIR, cells, place_of(table, table)) for cells, table in model.pairs.items()),
        *((HOUSE, cells, []) for cells in model.houses),
        *((SUM, s.cells, [s.total, *chain(*((w, len(run)) for w, run in s.parts))]) for s in sums),
        *((LINE, cells, [*place_of(id(table), table), 0]) for cells, table in lines),
    ]
    starts = [
        *accumulate(
            (2 + len(cells) + len(parameters) for _, cells, parameters in parts), initial=len(parts)
        )
    ]
    program, words = starts[:-1], len(parts) // WORD_BITS + 1
    watchers, initial_scores = [0] * (words * model.size**2), [1] * model.size**2
    for number, (kind, cells, parameters) in enumerate(parts):
        offset = starts[-1] if kind in (PAIR, LINE) else 0  # Their facts are places in `tables`.
        program += [kind, len(cells), *cells, *(fact + offset for fact in parameters)]
        for cell in cells[:1] if kind == CELL else cells:
            watchers[cell * words + number // WORD_BITS] |= 1 << number % WORD_BITS
            initial_scores[cell] += 4 * (kind in (PAIR, SUM, LINE))
    longest = max(
        ((len(cells) + 1) * (len(table.transitions) + 1) for cells, table in lines), default=0
    )
    return np.array(program + tables), np.array(watchers), np.array(initial_scores), longest + 1


def _as_bits(peers: Sequence[set[int]]) -> list[int]:
    starts = range(0, len(peers) + 1, WORD_BITS)
    masks = [sum(1 << cell for cell in cells) for cells in peers]
    return [mask >> start & 2**WORD_BITS - 1 for mask in masks for start in starts]


def _flat(table: TransitionTable, size: int) -> list[int]:
    flat = [0] * (len(table.transitions) * (size + NEXT_STATES))
    for state, transitions in enumerate(table.transitions):
        at = state * (size + NEXT_STATES)
        flat[at] = ACCEPTING * (state in table.accepting)
        for value, after in transitions.items():
            flat[at] |= 1 << value - 1
            flat[at + NEXT_STATES + value - 1] = after * (size + NEXT_STATES)
    return flat
