"""Judge a run of a batch's boards together."""

from collections.abc import Sequence
from math import inf
from time import monotonic
from typing import Any

import numpy as np

from sudokuq.core.solutions import DEFAULT_BUDGET
from sudokuq.core.vector import Clashes, find_all_clashes
from sudokuq.judge.counting import Question, count_each
from sudokuq.judge.stacks import Stack, parse_chunk
from sudokuq.models.job import Job
from sudokuq.models.table import ANSWERS, ROW, Table

# Boards checked between two looks at the clock. Variants can give a board thousands of conflicts,
# and one with rules of its own may need a table of its own.
_STEP, _VARIANT_STEP, _OWN_RULES_STEP = 4_000, 250, 25


def judge_chunk(
    batch: Job,
    items: Sequence[Any],
    budget: int = DEFAULT_BUDGET,
    stop_at: float = inf,
    most_bytes: float = inf,
) -> Table:
    """Judge `items` under the shared fields of `batch`.

    It stops soon after `stop_at` (on the monotonic clock), or once the conflicts take `most_bytes`.
    The table then holds only the leading rows, and always at least one.
    """
    step = _VARIANT_STEP if batch.rules else _STEP
    if dict in set(map(type, items)) and any(type(i) is dict and "rules" in i for i in items):
        step = _OWN_RULES_STEP
    tables = []
    for start in range(0, len(items), step):
        tables.append(_judge(batch, items[start : start + step], budget, stop_at))
        most_bytes -= sum(array.nbytes for array in tables[-1].clashes)
        if monotonic() > stop_at or most_bytes < 0:
            break
    return Table.join(tables)


def _judge(batch: Job, items: Sequence[Any], budget: int, stop_at: float) -> Table:
    stacks, refs, errors = parse_chunk(batch, items)
    marks = np.zeros(len(items), ROW)
    found = []
    for rules, positions, boards, givens in stacks:
        marks["size"][positions] = rules.size
        marks["complete"][positions] = boards.all(axis=1)
        clashes = find_all_clashes(rules, boards, givens)
        clashes.heads["board"] = positions[clashes.heads["board"]]
        found.append(clashes)
    heads, cells = Clashes.merge(found)

    done, solutions = len(items), {}
    if batch.check == "solutions":
        questions = _questions(stacks, budget)
        for position, count in zip(questions, count_each([*questions.values()]), strict=True):
            marks["solutions"][position] = ANSWERS.index(count.solutions)
            if count.solution:
                solutions[position] = count.solution
            if monotonic() > stop_at:
                done = position + 1
                break

    heads = heads[: np.searchsorted(heads["board"], done)]
    return Table(
        marks[:done],
        Clashes(heads, cells[: heads["cells"].sum()]),
        refs and refs[:done],
        {position: error for position, error in errors.items() if position < done},
        solutions,
    )


def _questions(stacks: list[Stack], budget: int) -> dict[int, Question]:
    """The grid to count for each position, in input order: its givens, if it has any."""
    questions = {
        position: (rules, grid.tobytes(), budget)
        for rules, positions, boards, givens in stacks
        for position, grid in zip(
            positions.tolist(), boards if givens is None else givens, strict=True
        )
    }
    return dict(sorted(questions.items()))
