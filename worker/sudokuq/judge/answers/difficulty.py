"""The answer `difficulty`: the highest rung of the ladder that a puzzle needs."""

from sudokuq.core import techniques
from sudokuq.core.solutions import ONE
from sudokuq.judge.answers.question import Question
from sudokuq.models.answers import TECHNIQUES

_LEVELS = ["easy", *["medium"] * 2, *["hard"] * 3, *["expert"] * 4, "extreme"]


def answer(question: Question) -> dict[str, str] | None:
    if not question.rules.is_classic or not question.has(ONE):
        return None
    rung = techniques.climb(question.puzzle, techniques.TO_THE_END).rung
    return {"technique": TECHNIQUES[rung], "level": _LEVELS[rung]}
