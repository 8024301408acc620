"""The answer `difficulty`: the hardest technique that a puzzle needs, its level and a rating."""

from sudokuq.core.techniques.catalog import Technique
from sudokuq.judge.answers.question import Question
from sudokuq.models.answers import Level

# Every other technique is "extreme".
_LEVELS: dict[Technique, Level] = {
    "single": "easy",
    "locked_candidates": "medium",
    "pair": "medium",
    "x_wing": "hard",
    "triple": "hard",
    "swordfish": "hard",
    "xy_wing": "expert",
    "xyz_wing": "expert",
    "quad": "expert",
    "jellyfish": "expert",
}


def answer(question: Question) -> dict[str, object] | None:
    if not question.has_steps():
        return None
    technique, tenths = question.basic_grade() or question.step_solver().grade(question.puzzle)
    rating = None if tenths is None else tenths / 10
    return {"technique": technique, "level": _LEVELS.get(technique, "extreme"), "rating": rating}
