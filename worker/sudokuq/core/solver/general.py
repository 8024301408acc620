"""The backtracking search for any board size and any rules.

This module packs a `Model` into flat arrays and calls the kernel in `propagate.py`, which does the
searching and describes the arrays.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.board import Cells
from sudokuq.core.kernels import read_only
from sudokuq.core.solutions import SearchLimits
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
from sudokuq.core.solver.sums import SplitSum

_WORK_PER_STEP = 16_000  # How many of the kernel's units of work make one step of the budget.
_MAX_WORK = 2**60  # Keeps a huge budget within the kernel's 64-bit integers.
_MAX_PUZZLES_PER_CALL = 1_000
# A cell's initial score is 1, plus this for each pair, sum or line that it is in.
_SCORE_PER_CONSTRAINT = 4
# Estimates of interpreted time, from which `Kernel` decides when to compile.
_SECONDS_PER_CELL, _SECONDS_PER_SLICE = 2e-4, 0.5

_Layout: TypeAlias = tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64], int]
_layouts: WeakKeyDictionary[Model, _Layout] = WeakKeyDictionary()


class Search:
    """A backtracking search under one model. It can pause on one puzzle and resume it later."""

    def __init__(self, model: Model) -> None:
        if model not in _layouts:
            _layouts[model] = _lay_out(model)
        program, watchers, initial_scores, scratch_size = _layouts[model]
        cell_count = model.size**2
        self._state = np.zeros(propagate.STATE_SIZE, np.int64)
        # The last arguments of `propagate.search`, whose module describes them.
        self._arrays = (
            np.array(model.allowed),
            program.copy(),  # The kernel writes to the automata's tables.
            watchers,
            initial_scores,
            self._state,
            np.empty((cell_count + 1) ** 2, np.int32),  # grids
            np.zeros(len(watchers) // cell_count, np.int64),  # pending
            np.empty(cell_count, np.int64),  # scores
            np.empty(scratch_size, np.int32),  # scratch
        )

    def begin(
        self, puzzles: Cells, limits: SearchLimits, answers: NDArray[np.uint8], solutions: Cells
    ) -> int:
        """Answer the leading puzzles for about one slice of work, and return how many were started.

        Only the last of them can be UNKNOWN, and `resume` continues with that one.
        """
        return self._run(puzzles[:_MAX_PUZZLES_PER_CALL], False, limits, answers, solutions)

    def resume(self, puzzle: Cells, limits: SearchLimits, solution: Cells) -> Iterator[int]:
        """Continue with the puzzle that `begin` left UNKNOWN, while the steps last.

        Yield the answer so far after each slice of work.
        """
        answer = np.zeros(1, np.uint8)
        max_work = limits.steps * _WORK_PER_STEP
        while int(self._state[propagate.WORK]) + propagate.WORK_PER_SLICE < max_work:
            self._run(puzzle, True, limits, answer, solution)
            yield int(answer[0])

    def _run(
        self,
        puzzles: Cells,
        resume: bool,
        limits: SearchLimits,
        answers: NDArray[np.uint8],
        solutions: Cells,
    ) -> int:
        """Call the kernel once, report its work, and return how many puzzles it started."""
        max_work = min(limits.steps * _WORK_PER_STEP, _MAX_WORK)
        args = (
            read_only(puzzles),
            int(resume),
            max_work,
            limits.stop_at,
            answers,
            solutions.ravel(),
        )
        seconds = _SECONDS_PER_SLICE if resume else puzzles.size * _SECONDS_PER_CELL
        done, work = propagate.search(*args, *self._arrays, seconds=seconds)
        limits.spend(work / _WORK_PER_STEP)
        return done


def _lay_out(model: Model) -> _Layout:
    """Return the kernel's `program`, `watchers` and `initial_scores`, and the size of `scratch`."""
    sums = [*model.sums, *model.implied_sums]
    lines = sorted([*model.lines, *model.implied_lines], key=lambda line: line[1].cost)
    # The tables follow the propagators in `program`. Lines need the peer bitmasks, which go first.
    tables = _peer_bitmasks(model.peers) if lines else []
    offsets: dict[object, int] = {}

    def offset_of(key: object, table: TransitionTable | Sequence[int]) -> int:
        """Return where a table starts in `tables`, appending it if it is new."""
        if key not in offsets:
            offsets[key] = len(tables)
            tables.extend(
                _flatten_table(table, model.size) if isinstance(table, TransitionTable) else table
            )
        return offsets[key]

    # The kind, cells and parameters of each propagator, cheapest first.
    propagators: list[tuple[int, Sequence[int], list[int]]] = [
        *((CELL, [cell, *sorted(peers)], []) for cell, peers in enumerate(model.peers)),
        *((PAIR, cells, [offset_of(table, table)]) for cells, table in model.pairs.items()),
        *((HOUSE, cells, []) for cells in model.houses),
        *((SUM, split.cells, _sum_parameters(split)) for split in sums),
        *((LINE, cells, [offset_of(id(table), table), 0]) for cells, table in lines),
    ]
    lengths = (2 + len(cells) + len(parameters) for _, cells, parameters in propagators)
    *program, tables_start = accumulate(lengths, initial=len(propagators))
    words = len(propagators) // WORD_BITS + 1
    watchers = [0] * (words * model.size**2)
    initial_scores = [1] * model.size**2
    for number, (kind, cells, parameters) in enumerate(propagators):
        # Pairs and lines have offsets into `tables`, which must become offsets into `program`.
        offset = tables_start if kind in (PAIR, LINE) else 0
        program += [kind, len(cells), *cells, *(parameter + offset for parameter in parameters)]
        for cell in cells[:1] if kind == CELL else cells:
            watchers[cell * words + number // WORD_BITS] |= 1 << (number % WORD_BITS)
            initial_scores[cell] += _SCORE_PER_CONSTRAINT * (kind in (PAIR, SUM, LINE))
    scratch_size = max(
        ((len(cells) + 1) * (len(table.transitions) + 1) for cells, table in lines), default=0
    )
    return (
        np.array(program + tables),
        np.array(watchers),
        np.array(initial_scores),
        scratch_size + 1,
    )


def _sum_parameters(split: SplitSum) -> list[int]:
    """Return the total of a sum, followed by the weight and cell count of each part."""
    parameters = [split.total]
    for weight, cells in split.parts:
        parameters += [weight, len(cells)]
    return parameters


def _peer_bitmasks(peers: Sequence[set[int]]) -> list[int]:
    """Return each cell's peers as a bitmask over all cells, split into words of WORD_BITS bits."""
    starts = range(0, len(peers) + 1, WORD_BITS)
    masks = [sum(1 << cell for cell in cells) for cells in peers]
    return [(mask >> start) & (2**WORD_BITS - 1) for mask in masks for start in starts]


def _flatten_table(table: TransitionTable, size: int) -> list[int]:
    """Return an automaton's states end to end, in the layout that `propagate.py` describes."""
    flat = [0] * (len(table.transitions) * (size + NEXT_STATES))
    for state, transitions in enumerate(table.transitions):
        start = state * (size + NEXT_STATES)
        flat[start] = ACCEPTING * (state in table.accepting)
        for value, target in transitions.items():
            flat[start] |= 1 << (value - 1)
            flat[start + NEXT_STATES + value - 1] = target * (size + NEXT_STATES)
    return flat
