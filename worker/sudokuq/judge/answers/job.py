"""The answer `job`: the job fields needed to draw the board, or to submit it again."""

from typing import Any

from sudokuq.judge.answers.question import Question


def answer(question: Question) -> dict[str, Any]:
    return question.job()
