"""The answer `difficulty`: the hardest technique that a classic puzzle needs, and its level."""

from sudokuq.core import techniques
from sudokuq.core.solutions import ONE
from sudokuq.judge.answers.question import Question
from sudokuq.models.answers import TECHNIQUES

# The level of each technique, in the order of TECHNIQUES.
_LEVELS = ["easy", *["medium"] * 2, *["hard"] * 3, *["expert"] * 4, "extreme"]


def answer(question: Question) -> dict[str, str] | None:
    if not question.rules.is_classic or not question.has(ONE):
        return None
    technique = techniques.apply_techniques(question.puzzle, techniques.SOLVE_FULLY).technique
    return {"technique": TECHNIQUES[technique], "level": _LEVELS[technique]}
