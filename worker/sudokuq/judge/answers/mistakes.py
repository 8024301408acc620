"""The answer `mistakes`: the filled cells that differ from the puzzle's only solution."""

from sudokuq.core.rules import Cell
from sudokuq.core.solutions import ONE
from sudokuq.judge.answers.question import Question


def answer(question: Question) -> list[Cell] | None:
    if not question.has(ONE):
        return None
    return question.cells((question.board > 0) & (question.board != question.solution))
