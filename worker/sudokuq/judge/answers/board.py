"""The answer `board`: as it was read."""

from sudokuq.core.board import to_rows
from sudokuq.judge.answers.question import Question


def answer(question: Question) -> list[list[int]]:
    return to_rows(question.board.tobytes())
