"""The answer `wrong_marks`: the blank cells whose pencil marks lack the solution's value."""

from sudokuq.core.marks import wrongly_marked
from sudokuq.core.rules import Cell
from sudokuq.core.solutions import ONE
from sudokuq.judge.answers.question import Question


def answer(question: Question) -> list[Cell] | None:
    if not question.has(ONE):
        return None
    cells = wrongly_marked(question.marks(), question.board, question.solution)
    return [divmod(cell, question.rules.size) for cell in cells]
