"""Puzzles in the format of f-puzzles, as JSON or in a link."""

import re
from collections.abc import Mapping
from typing import Any

from sudokuq.core.board import cell_name
from sudokuq.errors import MalformedJob
from sudokuq.formats.fpuzzles.document import Document
from sudokuq.formats.fpuzzles.links import LINK, PACKED_LINK, unpack
from sudokuq.formats.fpuzzles.translate import translate
from sudokuq.models import Job, parse_job
from sudokuq.models.constraints import KINDS

__all__ = ["LINK", "PACKED_LINK", "from_fpuzzles", "is_fpuzzles", "job_fields"]


def from_fpuzzles(source: str | bytes | Mapping[str, Any], **fields: Any) -> Job:
    """Make a job of f-puzzles JSON, as text or parsed, or of a link that holds it.

    Keywords set further fields. Raises MalformedJob, also for a rule that sudokuq lacks.
    """
    return parse_job(job_fields(source), **fields)


def job_fields(source: str | bytes | Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(source, bytes):
        source = source.decode(errors="replace")
    try:
        return _checked(
            translate(Document.parse(unpack(source) if isinstance(source, str) else source))
        )
    except MalformedJob as error:
        raise MalformedJob(f"f-puzzles: {error}", error.pointer) from None


def _checked(fields: dict[str, Any]) -> dict[str, Any]:
    """A constraint's number would mean nothing to the setter, so an error says which it is."""
    try:
        parse_job(fields)
    except MalformedJob as error:
        if not (found := re.fullmatch(r"rules\.constraints\.(\d+)[.: ]+(.*)", str(error))):
            raise
        constraint = fields["rules"]["constraints"][int(found[1])]
        cells = " ".join(cell_name(*cell) for cell in constraint["cells"][:4]) or "no cells"
        raise MalformedJob(f"the {KINDS[constraint['type']].noun} on {cells}: {found[2]}") from None
    return fields


def is_fpuzzles(value: object) -> bool:
    """Whether a JSON value is a link, or has a grid whose cells are objects."""
    match value:
        case str():
            return bool(LINK.match(value))
        case {"grid": [[dict(), *_], *_]}:
            return True
    return False
