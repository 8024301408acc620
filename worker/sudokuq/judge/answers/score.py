"""The answer `score`: how many of the puzzle's blanks the board has filled in right, and wrong."""

import numpy as np

from sudokuq.core.check import find_conflicts
from sudokuq.core.solutions import ONE
from sudokuq.judge.answers.question import Question


def answer(question: Question) -> dict[str, int] | None:
    if not question.has_puzzle:
        return None
    board, is_blank = question.board, question.puzzle == 0
    # A solved board is a solution itself, however many others there are.
    is_solved = question.solutions != ONE and _is_solved(question)
    if not is_solved and not question.has(ONE):
        return None
    entries = board[is_blank]
    right = len(entries) if is_solved else np.count_nonzero(entries == question.solution[is_blank])
    wrong = np.count_nonzero(entries) - right
    return {"blanks": len(entries), "right": int(right), "wrong": int(wrong)}


def _is_solved(question: Question) -> bool:
    board, puzzle = question.board[None], question.puzzle[None]
    return bool(board.all()) and not len(find_conflicts(question.rules, board, puzzle).heads)
