"""Count solutions: a quick search first, and SAT for the puzzles on which that is slow.

Each puzzle starts afresh and work is counted, not timed, so an answer depends on nothing else.
"""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.board import Cells
from sudokuq.core.check import find_conflicts
from sudokuq.core.rules import RULE_CODES, RuleSet
from sudokuq.core.solutions import NO_SOLUTION, ONE, UNKNOWN
from sudokuq.core.solver import classic, general
from sudokuq.core.solver.model import Model, model_of

__all__ = ["count_solutions"]

_FREE_TRANSITIONS, _TRANSITIONS_A_STEP, _MOST_TRANSITIONS = 20_000, 20, 1_000_000
# Pieces of the search before SAT starts, and then for each piece of SAT's.
_HEAD_START, _TURN = 20, 5


def count_solutions(
    rules: RuleSet, puzzles: Cells, budget: int, answers: NDArray[np.uint8], solutions: Cells
) -> Iterator[int]:
    """Fill in `answers`, and `solutions` where there is one, in order.

    After each short piece of work it yields how many puzzles are answered. It may be dropped there.
    """
    # A step takes time roughly in proportion to the board's side, so that is its price.
    steps = budget // rules.size
    model = model_of(rules, min(_FREE_TRANSITIONS + steps * _TRANSITIONS_A_STEP, _MOST_TRANSITIONS))
    if not model:
        _count_by_checking(rules, puzzles, answers, solutions)
        yield len(puzzles)
        return
    steps -= max(model.cost - _FREE_TRANSITIONS, 0) // _TRANSITIONS_A_STEP
    search, done = None if rules.is_classic else general.Search(model, steps), 0
    while done < len(puzzles):
        if search:
            done += search.begin(puzzles[done:], answers[done:], solutions[done:])
        else:
            done += classic.search(puzzles[done:], steps, answers[done:], solutions[done:])
        last = done - 1
        if answers[last] == UNKNOWN and steps:
            # On groups alone SAT is much the better of the two. Sums and lines can go either way.
            rival = search if rules.sums or rules.constraints else None
            for answer in _race(model, rival, puzzles[last], steps, solutions[last]):
                answers[last] = answer
                if answer != UNKNOWN:
                    break
                yield last
        yield done


def _count_by_checking(
    rules: RuleSet, puzzles: Cells, answers: NDArray[np.uint8], solutions: Cells
) -> None:
    """That takes no encoding, and settles a board that is full or has a conflict."""
    heads = find_conflicts(rules, puzzles).heads
    answers[:], solutions[:] = np.where(puzzles.all(axis=1), ONE, UNKNOWN), puzzles
    answers[heads["board"][heads["rule"] != RULE_CODES["blank"]]] = NO_SOLUTION


def _race(
    model: Model,
    search: general.Search | None,
    puzzle: NDArray[np.uint8],
    steps: int,
    solution: NDArray[np.uint8],
) -> Iterator[int]:
    """The search and SAT take turns. Yields UNKNOWN after each piece, until one has the answer."""
    searching = search.go_on(puzzle, solution) if search else iter(())
    yield from islice(searching, _HEAD_START)
    from sudokuq.core.solver import sat  # Few runs need it, and it is slow to load.

    for answer in sat.search(model, puzzle, steps, solution):
        yield from chain([answer], islice(searching, _TURN))
    yield from searching
