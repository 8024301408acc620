"""The answers that a job asks for with `include`. Each is one file, with a function `answer`."""

from collections.abc import Callable, Iterable

from pydantic_core import to_json

from sudokuq.core.solver.trials import OutOfBudget
from sudokuq.judge.answers import (
    ambiguity,
    board,
    canonical,
    culprits,
    difficulty,
    hint,
    job,
    mistakes,
    redundant,
)
from sudokuq.judge.answers.question import Question
from sudokuq.models.answers import Include

__all__ = ["Question", "answer_all"]

_ANSWERS: dict[Include, Callable[[Question], object]] = {
    "board": board.answer,
    "job": job.answer,
    "mistakes": mistakes.answer,
    "ambiguity": ambiguity.answer,
    "culprits": culprits.answer,
    "redundant": redundant.answer,
    "canonical": canonical.answer,
    "difficulty": difficulty.answer,
    "hint": hint.answer,
}


def answer_all(question: Question, include: Iterable[Include]) -> str:
    """As the JSON of `models.answers.Answers`."""
    answers: dict[str, object] = {}
    unanswered = []
    for name in include:
        try:
            answers[name] = _ANSWERS[name](question)
        except OutOfBudget:
            answers[name] = None
            unanswered.append(name)
    return to_json({**answers, "unanswered": unanswered}).decode()
