"""Writes the caption that goes with a board's drawing."""

from typing import NamedTuple

from sudokuq.models import ErrorRow, Verdict
from sudokuq.models.job import Case
from sudokuq.presentation import answers
from sudokuq.presentation.drawing.values import LEGEND
from sudokuq.presentation.text import plural, printable
from sudokuq.presentation.verdicts import error_label, headline, sentence

_MAX_CONFLICTS_DESCRIBED = 30
_OBVIOUS_IF_NULL = {"culprits", "wrong_marks"}  # The headline has the number of solutions.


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
    # A canonical form tells a reader nothing, and a hint must not be buried under all-clears.
    all_clear = {name for name in ("mistakes", "wrong_marks") if not getattr(row, name)}
    left_out = {"canonical", *(all_clear if row.hint else ())}
    shown = row.model_copy(update=dict.fromkeys(left_out))
    legend = LEGEND if case else {}
    sentences += answers.sentences(shown, case, legend, _OBVIOUS_IF_NULL | left_out)
    return Caption(headline(row), sentences)
