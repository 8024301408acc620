"""The extra answers that a job can ask for with `include`, such as a hint or the difficulty.

Each has a module with a function `answer`, which takes a `Question` and returns a JSON value, or
None if the answer does not apply to the board.
"""

from collections.abc import Callable, Iterable

from pydantic_core import to_json

from sudokuq.core.solver.trials import OutOfBudget
from sudokuq.judge.answers import (
    ambiguity,
    board,
    candidates,
    canonical,
    culprits,
    difficulty,
    hint,
    job,
    mistakes,
    redundant,
    score,
    steps,
    symmetry,
    wrong_marks,
)
from sudokuq.judge.answers.question import Question
from sudokuq.models.answers import Include

__all__ = ["Question", "answer_all"]

_ANSWERS: dict[Include, Callable[[Question], object]] = {
    "board": board.answer,
    "job": job.answer,
    "candidates": candidates.answer,
    "mistakes": mistakes.answer,
    "wrong_marks": wrong_marks.answer,
    "score": score.answer,
    "ambiguity": ambiguity.answer,
    "culprits": culprits.answer,
    "redundant": redundant.answer,
    "canonical": canonical.answer,
    "symmetry": symmetry.answer,
    "difficulty": difficulty.answer,
    "hint": hint.answer,
    "steps": steps.answer,
}


def answer_all(question: Question, include: Iterable[Include]) -> str:
    """Return the requested answers for one board, as the JSON of `models.answers.Answers`.

    An answer that exceeds the solver's budget is null, and is listed under "unanswered".
    """
    answers: dict[str, object] = {}
    unanswered = []
    for name in include:
        try:
            answers[name] = _ANSWERS[name](question)
        except OutOfBudget:
            answers[name] = None
            unanswered.append(name)
    return to_json({**answers, "unanswered": unanswered}).decode()
