"""The answer `wrong_marks`: the blank cells whose pencil marks lack the solution's value."""

from sudokuq.core.rules import Cell
from sudokuq.core.solutions import ONE
from sudokuq.judge.answers.question import Question


def answer(question: Question) -> list[Cell] | None:
    if not question.has(ONE):
        return None
    return [
        divmod(cell, question.rules.size)
        for cell, values in enumerate(question.marks())
        if values and not question.board[cell] and question.solution[cell] not in values
    ]
