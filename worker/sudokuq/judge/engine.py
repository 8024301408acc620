"""Turns boards into results: parse, check the rules, count solutions, and add extra answers.

An *item* is one entry of a batch's `boards`: a bare board, or a dict with a board and its own
fields.
"""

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
from sudokuq.models.results import ROW_HEAD

# Items are judged in rounds, and the limits on time and size are checked after each round.
_ITEMS_PER_ROUND = 32_000
# An item with rules of its own may need a new rule set to be built.
_ITEMS_PER_ROUND_WITH_OWN_RULES = 25
# The answers to `include` can be ten times the size of the board.
_ITEMS_PER_ROUND_WITH_ANSWERS = 500
_ITEMS_PER_ROUND_WITH_STEPS = 25  # Those of one board can take a hundred kilobytes.
# Variants can give one board thousands of conflicts, so under a batch's rules a round is sized by
# the number of cells that its conflicts could list.
_CONFLICT_CELLS_PER_ROUND = 2_000_000
_BASE_CONFLICT_CELLS = 500  # Allowed per board for rows, columns and boxes.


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
    """Judge `items` under the shared fields of `batch`. With a `budget`, count solutions too.

    `puzzles` has the givens of each item. `time_is_up` is called after each short slice of work.
    Once it returns True, or the results exceed `max_bytes`, judging stops early. The results then
    cover only the leading items, but always at least one, so the caller makes progress.
    """
    round_size = _round_size(batch, items)
    parts = []
    # With no items, one empty round still runs, so that the results have the right columns.
    for start in range(0, max(len(items), 1), round_size):
        window = slice(start, start + round_size)
        parsed = parse(batch, items[window], None if puzzles is None else puzzles[window])
        parts.append(judge_parsed(parsed, budget, batch.include, time_is_up).starting_at(start))
        max_bytes -= parts[-1].variable_bytes
        if len(parts[-1]) < parsed.length or max_bytes < 0 or time_is_up():
            break
    return Results.join(parts)


def judge_parsed(
    parsed: ParsedItems,
    budget: int | None,
    include: Sequence[Include],
    time_is_up: Callable[[], bool] = _never,
) -> Results:
    """Judge items that are already parsed. If time runs out, return only the leading rows."""
    row_heads, found = np.zeros(parsed.length, ROW_HEAD), []
    for rules, positions, cells, givens in parsed.stacks:
        conflicts = find_conflicts(rules, cells, givens)
        has_every_item = len(positions) == parsed.length
        rows = slice(None) if has_every_item else positions
        row_heads["size"][rows] = rules.size
        # Counting over the whole stack first is a fast path for when every board is full.
        row_heads["complete"][rows] = np.count_nonzero(cells) == cells.size or cells.all(axis=1)
        if not has_every_item:
            conflicts = conflicts.with_boards(positions[conflicts.heads["board"]])
        found.append(conflicts)
    solutions = None
    if budget:
        max_cells = max((stack.rules.size**2 for stack in parsed.stacks), default=0)
        solutions = np.zeros((parsed.length, max_cells), np.uint8)
    answers = [""] * parsed.length if include else None
    conflicts = Conflicts.merge(found)
    results = Results(
        row_heads,
        conflicts,
        parsed.refs,
        parsed.errors,
        solutions,
        include=include,
        answers=answers,
    )
    if budget or include:
        return SolvingStage(results, budget or 0, time_is_up, parsed.job_at).run(parsed.stacks)
    return results


def _round_size(batch: Job, items: Column) -> int:
    """Return how many items to parse and judge at a time."""
    types = set() if isinstance(items, np.ndarray) else set(map(type, items))
    dicts = items if types == {dict} else (item for item in items if type(item) is dict)
    if dict in types and any(map(contains, dicts, repeat("rules"))):
        return _ITEMS_PER_ROUND_WITH_OWN_RULES
    round_size = _ITEMS_PER_ROUND
    if batch.rules:
        round_size = _CONFLICT_CELLS_PER_ROUND // (
            batch.rules.max_conflict_cells + _BASE_CONFLICT_CELLS
        )
    if "steps" in batch.include:
        return min(round_size, _ITEMS_PER_ROUND_WITH_STEPS)
    return min(round_size, _ITEMS_PER_ROUND_WITH_ANSWERS) if batch.include else round_size
