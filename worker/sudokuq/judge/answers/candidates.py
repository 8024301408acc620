"""The answer `candidates`: for each blank cell, the values that would make no conflict now."""

from sudokuq.core.marks import Marks, find_candidates
from sudokuq.judge.answers.question import Question


def answer(question: Question) -> Marks:
    return find_candidates(question.rules, question.board, question.puzzle, question.checkpoint)
