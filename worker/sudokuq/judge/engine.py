"""The one way from boards to results: parse, check the rules, count solutions, answer."""

from collections.abc import Callable, Sequence
from itertools import repeat
from math import inf
from operator import contains

import numpy as np

from sudokuq.core.check import find_conflicts
from sudokuq.core.conflicts import Conflicts
from sudokuq.judge.parsing import ParsedItems, parse
from sudokuq.judge.solving import SolvingStage
from sudokuq.models import Job, Results
from sudokuq.models.answers import Include
from sudokuq.models.columns import Column
from sudokuq.models.results import MARKS

# Boards parsed and checked at a time. Variants can give a board thousands of conflicts, and one
# with rules of its own may need a table of its own. Answers can be ten times the board.
_STEP, _OWN_RULES_STEP, _CELLS_A_STEP, _ANSWERS_STEP = 32_000, 25, 2_000_000, 500


def _never() -> bool:
    return False


def judge(
    batch: Job,
    items: Column,
    puzzles: Column | None = None,
    budget: int | None = None,
    time_is_up: Callable[[], bool] = _never,
    max_bytes: float = inf,
) -> Results:
    """Judge `items` under the shared fields of `batch`. With a `budget`, count their solutions.

    `time_is_up` is asked after each short piece of work. Once it says so, or the results take
    `most_bytes`, the results are those of the leading items, and always of one at least.
    """
    step = _step(batch, items)
    parts = []
    for start in range(0, max(len(items), 1), step):
        some = slice(start, start + step)
        parsed = parse(batch, items[some], None if puzzles is None else puzzles[some])
        parts.append(judge_parsed(parsed, budget, batch.include, time_is_up).starting_at(start))
        max_bytes -= sum(array.nbytes for array in parts[-1].conflicts)
        max_bytes -= sum(map(len, parts[-1].answers or ()))
        if len(parts[-1]) < parsed.length or max_bytes < 0 or time_is_up():
            break
    return Results.join(parts)


def judge_parsed(
    parsed: ParsedItems,
    budget: int | None,
    include: Sequence[Include],
    time_is_up: Callable[[], bool] = _never,
) -> Results:
    marks, found = np.zeros(parsed.length, MARKS), []
    for rules, positions, cells, givens in parsed.stacks:
        conflicts = find_conflicts(rules, cells, givens)
        is_whole = len(positions) == parsed.length
        rows = slice(None) if is_whole else positions
        marks["size"][rows] = rules.size
        marks["complete"][rows] = np.count_nonzero(cells) == cells.size or cells.all(axis=1)
        found.append(
            conflicts if is_whole else conflicts.renumbered(positions[conflicts.heads["board"]])
        )
    solutions = None
    if budget:
        widest = max((boards.rules.size**2 for boards in parsed.stacks), default=0)
        solutions = np.zeros((parsed.length, widest), np.uint8)
    answers = [""] * parsed.length if include else None
    conflicts = Conflicts.merge(found)
    results = Results(
        marks, conflicts, parsed.refs, parsed.errors, solutions, include=include, answers=answers
    )
    if budget or include:
        return SolvingStage(results, budget or 0, time_is_up, parsed.job_at).of(parsed.stacks)
    return results


def _step(batch: Job, items: Column) -> int:
    kinds = set() if isinstance(items, np.ndarray) else set(map(type, items))
    objects = items if kinds == {dict} else (item for item in items if type(item) is dict)
    if dict in kinds and any(map(contains, objects, repeat("rules"))):
        return _OWN_RULES_STEP
    step = _CELLS_A_STEP // (batch.rules.most_cells + 500) if batch.rules else _STEP
    return min(step, _ANSWERS_STEP) if batch.include else step
