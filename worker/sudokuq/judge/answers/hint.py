"""The answer `hint`: the next value that the easiest techniques can place, and its steps."""

from typing import Any

from sudokuq.core.marks import wrongly_marked
from sudokuq.core.techniques.pruning import forcing_cells, needed_steps
from sudokuq.core.techniques.solving import hardest
from sudokuq.judge.answers import mistakes, steps
from sudokuq.judge.answers.question import Question


def answer(question: Question) -> dict[str, Any] | None:
    board, size = question.board, question.rules.size
    if board.all() or not question.has_steps() or mistakes.answer(question):
        return None
    if restoring := steps.restoring_givens(question):
        return _hint(restoring[:1], "single", [])
    solver = question.step_solver()
    needed = needed_steps(solver.layout, solver.steps(board, _trusted_marks(question), 1))
    return _hint(
        [steps.as_json(question, step) for step in needed],
        hardest((step.technique, step.rating) for step in needed),
        [divmod(cell, size) for cell in forcing_cells(solver.layout, board, needed)],
    )


def _trusted_marks(question: Question) -> list[int] | None:
    """Return each cell's marks as a bitmask, or None if there are none or one of them is wrong."""
    marks = question.marks()
    if not marks or wrongly_marked(marks, question.board, question.solution):
        return None
    everything = (1 << question.rules.size) - 1
    return [sum(1 << (value - 1) for value in cell) or everything for row in marks for cell in row]


def _hint(steps: list[dict[str, Any]], technique: str, because: object) -> dict[str, Any]:
    text = " ".join(step["text"] for step in steps)
    reasons = {"technique": technique, "because": because, "text": text, "steps": steps}
    return {**steps[-1]["place"][0], **reasons}
