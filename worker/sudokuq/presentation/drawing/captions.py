"""Writes the caption that goes with a board's drawing."""

from typing import NamedTuple

from sudokuq.models import ErrorRow, Verdict
from sudokuq.models.job import Case
from sudokuq.presentation import answers
from sudokuq.presentation.drawing.values import LEGEND
from sudokuq.presentation.text import plural, printable
from sudokuq.presentation.verdicts import details, error_label, sentence, verdict_label

_MAX_CONFLICTS_DESCRIBED = 30


class Caption(NamedTuple):
    """A headline such as "invalid, 1 conflict", and a sentence for each conflict and answer."""

    headline: str
    sentences: list[str]


def caption(row: Verdict | ErrorRow, case: Case | None) -> Caption:
    """Return the caption for a verdict or an error. `case` is the parsed board, if it is known."""
    if isinstance(row, ErrorRow):
        return Caption(error_label(row.error), [printable(row.error.message)])
    sentences = [sentence(conflict, case) for conflict in row.conflicts[:_MAX_CONFLICTS_DESCRIBED]]
    if remaining := len(row.conflicts) - len(sentences):
        sentences.append(f"And {plural(remaining, 'more conflict')}.")
    sentences += answers.sentences(row, case, LEGEND if case else {})
    return Caption(", ".join([verdict_label(row), *details(row)]), sentences)
