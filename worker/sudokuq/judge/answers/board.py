"""The answer `board`: the board as it was parsed, as rows of numbers."""

from sudokuq.core.board import to_rows
from sudokuq.judge.answers.question import Question


def answer(question: Question) -> list[list[int]]:
    return to_rows(question.board.tobytes())
