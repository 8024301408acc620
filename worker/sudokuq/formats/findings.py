"""What a reader decides about a file, and what it finds there."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from sudokuq.errors import MalformedJob
from sudokuq.formats.section import Kept, Section


class FoundBoard(NamedTuple):
    """One batch item, and the job fields that go with it."""

    line: int
    item: Any
    fields: dict[str, Any] | None = None
    kept: Kept = ()


class Damaged(NamedTuple):
    """A board that could not be read."""

    line: int
    error: MalformedJob
    ref: str | None = None
    kept: Kept = ()


class Run(NamedTuple):
    """Many sound items of about one size, found with no step in Python for each."""

    lines: Sequence[int]
    items: Sequence[Any]
    kept: Sequence[Kept] = ()


Found: TypeAlias = FoundBoard | Damaged | Run | Section


class Reading(NamedTuple):
    """A file's form in words, its boards, and for each flag what was decided in its place."""

    form: str
    boards: Iterable[Found]
    choices: Mapping[str, str] = {}
    sheet: str | None = None


def damaged(line: int, problem: str, ref: str | None = None) -> Damaged:
    return Damaged(line, MalformedJob(problem, "/board"), ref)


def sized(size: int) -> dict[str, str]:
    return {"--size": f"the boards are {size}×{size}"}
