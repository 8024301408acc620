"""Puzzles in the format of f-puzzles, as JSON or in a link."""

from collections.abc import Mapping
from typing import Any

from sudokuq.errors import MalformedJob
from sudokuq.formats.fpuzzles.document import Document
from sudokuq.formats.fpuzzles.links import LINK, unpack
from sudokuq.formats.fpuzzles.translate import translate
from sudokuq.models import Job, parse_job

__all__ = ["LINK", "from_fpuzzles", "is_fpuzzles", "job_fields"]


def from_fpuzzles(source: str | bytes | Mapping[str, Any], **fields: Any) -> Job:
    """Make a job of f-puzzles JSON, as text or parsed, or of a link that holds it.

    Keywords set further fields. Raises MalformedJob, also for a rule that sudokuq lacks.
    """
    return parse_job(job_fields(source), **fields)


def job_fields(source: str | bytes | Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(source, bytes):
        source = source.decode(errors="replace")
    try:
        return translate(Document.parse(unpack(source) if isinstance(source, str) else source))
    except MalformedJob as error:
        raise MalformedJob(f"f-puzzles: {error}", error.pointer) from None


def is_fpuzzles(value: object) -> bool:
    """Whether a JSON value is a link, or has a grid whose cells are objects."""
    match value:
        case str():
            return bool(LINK.match(value))
        case {"grid": [[dict(), *_], *_]}:
            return True
    return False
