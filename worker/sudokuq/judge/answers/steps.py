"""The answer `steps`: every deduction on the way from the board to the solution."""

from typing import Any

import numpy as np

from sudokuq.core.board import cell_name
from sudokuq.core.techniques.explaining import Explanation
from sudokuq.core.techniques.solving import Step
from sudokuq.judge.answers import mistakes
from sudokuq.judge.answers.question import Question


def answer(question: Question) -> list[dict[str, Any]] | None:
    if not question.has_steps() or mistakes.answer(question):
        return None
    board = np.maximum(question.board, question.puzzle)
    steps = question.step_solver().steps(board, None, int(np.count_nonzero(board == 0)))
    return [*restoring_givens(question), *(as_json(question, step) for step in steps)]


def restoring_givens(question: Question) -> list[dict[str, Any]]:
    """Return a step for each given that the player has erased, which puts it back."""
    steps = []
    for cell in question.cells(question.puzzle > question.board):
        value = question.solution.item(cell[0] * question.rules.size + cell[1])
        text = f"{cell_name(*cell)} is a given: put {value} back."
        place = [{"cell": cell, "value": value}]
        steps.append(
            {"technique": "single", "place": place, "remove": [], "because": [], "text": text}
        )
    return steps


def as_json(question: Question, step: Step) -> dict[str, Any]:
    """Return the fields of `models.answers.Step`."""
    size, explanation = question.rules.size, Explanation(question.rules, step)

    def listed(candidates: list[int]) -> list[dict[str, object]]:
        return [{"cell": divmod(each >> 4, size), "value": (each & 15) + 1} for each in candidates]

    return {
        "technique": step.technique,
        "place": listed([] if step.placed is None else [step.placed]),
        "remove": listed(step.removals),
        "because": [divmod(cell, size) for cell in explanation.cells],
        "text": explanation.text,
    }
