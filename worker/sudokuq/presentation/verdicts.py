"""Puts verdicts, their conflicts and the totals of many verdicts into words."""

from collections import Counter

from sudokuq.constraints import CONSTRAINT_TYPES, constraints_of
from sudokuq.core.board import cell_name
from sudokuq.models import Conflict, ErrorInfo, ErrorRow, Row, Verdict
from sudokuq.models.job import Case
from sudokuq.presentation.text import join_names, plural

_MAX_BLANKS_NAMED = 9
_KINDS = ("valid", "invalid", "malformed", "failed")  # Each board is of one.
_ERROR_WORDS = {"malformed": "malformed", "id_conflict": "refused", "cancelled": "no verdict"}
_SOLUTIONS = {
    "none": "no solution",
    "one": "exactly one solution",
    "many": "more than one solution",
    "unknown": "solutions unknown: the budget ran out",
}


def verdict_label(verdict: Verdict) -> str:
    return "solved" if verdict.solved else "valid" if verdict.valid else "invalid"


def error_label(error: ErrorInfo) -> str:
    return _ERROR_WORDS.get(error.code, "failed")


def details(verdict: Verdict) -> list[str]:
    """Return the phrases that follow `verdict_label` in a headline, such as "2 conflicts"."""
    conflicts = [plural(len(verdict.conflicts), "conflict")] if verdict.conflicts else []
    return conflicts + ([_SOLUTIONS[verdict.solutions]] if verdict.solutions else [])


def headline(verdict: Verdict) -> str:
    """Return the verdict in a few words. A board with a problem is never called valid."""
    if not verdict.valid or not verdict.is_problem:
        return ", ".join([verdict_label(verdict), *details(verdict)])
    if mistakes := len(verdict.mistakes or ()) or (verdict.score and verdict.score.wrong):
        return plural(mistakes, "mistake")
    return "wrong pencil marks" if verdict.wrong_marks else ", ".join(details(verdict))


def sentence(conflict: Conflict, case: Case | None) -> str:
    """Return a sentence for a conflict, such as "Row 1 repeats 1 at r1c1 and r1c4."

    `case` is the parsed board, if the caller has it. Without it, a value is given as a number
    instead of its symbol, and a constraint is named by its position in the job's list.
    """
    names = [cell_name(*cell) for cell in conflict.cells]
    cells, last = join_names(names), names[-1]
    number = (conflict.index or 0) + 1
    if kind := CONSTRAINT_TYPES.get(conflict.rule):
        constraint = constraints_of(case.rules)[number - 1] if case else None
        title = constraint.title() if constraint else f"The {kind.noun} (constraint {number})"
        return f"{title} {kind.describe_conflict(cells, last, conflict.value)}."
    if conflict.rule == "cage_sum":
        return f"Cage {number} ({cells}) adds up to {conflict.value}, which is not its sum."
    if conflict.value is None:  # Of the remaining rules, only "blank" has no value.
        few = len(conflict.cells) <= _MAX_BLANKS_NAMED
        return f"Still blank: {cells if few else plural(len(conflict.cells), 'cell')}."
    value = case.symbols[conflict.value - 1] if case else f"value {conflict.value}"
    if conflict.rule == "given":
        return f"The given {value} at {cells} was not kept."
    if conflict.rule in ("knight", "king"):
        return f"{cells} both hold {value}, a {conflict.rule}'s move apart."
    if conflict.rule == "diagonal":
        return f"The {'anti-' if conflict.index else 'main '}diagonal repeats {value} at {cells}."
    return f"{conflict.rule.capitalize()} {number} repeats {value} at {cells}."


def board_count(counts: Counter[str]) -> int:
    return sum(counts[kind] for kind in _KINDS)


def summary(counts: Counter[str]) -> str:
    """Return a line such as "3 boards: 2 valid, 1 invalid; 1 solved"."""
    text = f"{plural(board_count(counts), 'board')}: " + ", ".join(
        f"{counts[kind]:,} {kind}" for kind in _KINDS if counts[kind] or kind == "valid"
    )
    if "solved" in counts:
        text += f"; {counts['solved']:,} solved"
    answers = [f"{counts[answer]:,} {answer}" for answer in _SOLUTIONS if counts[answer]]
    return f"{text}; solutions: {', '.join(answers)}" if answers else text


def count_row(row: Row) -> Counter[str]:
    """Return what one row adds to the counts that `summary` takes."""
    if isinstance(row, ErrorRow):
        return Counter(["malformed" if row.error.is_refusal else "failed"])
    counts = Counter(filter(None, ["valid" if row.valid else "invalid", row.solutions]))
    counts["solved"] = int(row.solved)
    return counts
