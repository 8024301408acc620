"""Define what a reader returns: its decisions about a file, and the boards that it finds there.

A "batch item" is one entry of a batch's `boards`: a board, or a dict of `board`, `puzzle`, `ref`
and `rules`.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from sudokuq.errors import MalformedJob
from sudokuq.formats.section import Kept, Section


class FoundBoard(NamedTuple):
    """One batch item, and the line on which it starts.

    `fields` are the job fields that the file gives for it, such as `check`. `kept` holds its row's
    values in the columns that `--keep` names.
    """

    line: int
    item: Any
    fields: dict[str, Any] | None = None
    kept: Kept = ()


class Damaged(NamedTuple):
    """A board that could not be read, and the error that says why."""

    line: int
    error: MalformedJob
    ref: str | None = None
    kept: Kept = ()


class Run(NamedTuple):
    """Many consecutive, readable batch items of about one size, with the line of each.

    A reader's fast path returns these, so that it runs no Python code for each board.
    """

    lines: Sequence[int]
    items: Sequence[Any]
    kept: Sequence[Kept] = ()


# Anything that a reader yields. A `Section` is a whole batch that was given in JSON.
Found: TypeAlias = FoundBoard | Damaged | Run | Section


class Reading(NamedTuple):
    """A reader's interpretation of a file, or of one `sheet` of a workbook.

    `form` names the format in words, and `boards` lazily yields what the file holds. `choices` maps
    a flag to what was decided about it, such as `{"--size": "the boards are 9×9"}`. `--explain`
    prints `form` and `choices`.
    """

    form: str
    boards: Iterable[Found]
    choices: Mapping[str, str] = {}
    sheet: str | None = None


def damaged(line: int, problem: str, ref: str | None = None) -> Damaged:
    """Return a `Damaged` whose error has the message `problem` and points at the board field."""
    return Damaged(line, MalformedJob(problem, "/board"), ref)


def size_choice(size: int) -> dict[str, str]:
    """Return the entry of `Reading.choices` that reports the size of the boards."""
    return {"--size": f"the boards are {size}×{size}"}
