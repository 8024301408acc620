"""Import puzzles from f-puzzles, a web editor for variant Sudoku, as JSON or as a link.

An import has these steps, one module each:

- `links` decompresses the JSON in a link;
- `keys` classifies the keys of that JSON, and `cosmetics` examines what is merely drawn;
- `document` validates the keys that hold rules, and `translate` turns them into a job's fields;
- `verification` checks that no rule of the puzzle was lost on the way.

The "setter" is the puzzle's author.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from sudokuq.constraints import CONSTRAINT_TYPES
from sudokuq.core.board import cell_name
from sudokuq.errors import MalformedJob
from sudokuq.formats.fpuzzles.document import Document
from sudokuq.formats.fpuzzles.keys import ClassifiedKeys
from sudokuq.formats.fpuzzles.links import LINK, PACKED_LINK, unpack
from sudokuq.formats.fpuzzles.translate import translate
from sudokuq.formats.fpuzzles.verification import check_no_rule_is_missing, check_solution
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.parts.classifier import PartClassifier
from sudokuq.models import Job, parse_job

__all__ = ["LINK", "PACKED_LINK", "from_fpuzzles", "is_fpuzzles", "job_fields"]


def from_fpuzzles(
    source: str | bytes | Mapping[str, Any], *, ignore: str | Iterable[str] = (), **fields: Any
) -> Job:
    """Make a job of f-puzzles JSON, as text or parsed, or of a link that holds it.

    `ignore` names keys that hold no rule, as `--ignore` does. Other keywords set further fields.
    Raises MalformedJob, also for a rule that sudokuq lacks or that may be only drawn or described.
    """
    names = ignore.split(",") if isinstance(ignore, str) else ignore
    classifier = PartClassifier(ReadOptions(ignore=(*names,)), "key")
    return parse_job(job_fields(source, classifier), **fields)


def job_fields(
    source: str | bytes | Mapping[str, Any], classifier: PartClassifier
) -> dict[str, Any]:
    """Return the job fields for an f-puzzles document or link. Raises MalformedJob.

    `classifier` knows which keys `--ignore` names, and records the keys that are skipped.
    """
    if isinstance(source, bytes):
        source = source.decode(errors="replace")
    try:
        return _import(unpack(source) if isinstance(source, str) else source, classifier)
    except MalformedJob as error:
        raise MalformedJob(f"f-puzzles: {error}", error.pointer) from None


def _import(document: object, classifier: PartClassifier) -> dict[str, Any]:
    """Translate a parsed document to job fields, and verify that no rule was lost."""
    if not isinstance(document, Mapping):
        raise MalformedJob("the document must be a JSON object")
    keys = ClassifiedKeys(document, classifier)
    fields = _validated(translate(Document.parse(keys.rules)))
    solution = check_solution(fields, keys.solution) if keys.solution else None
    decorative, drawn = keys.cosmetics.split()
    if possible_rules := drawn + keys.described:
        check_no_rule_is_missing(possible_rules, fields, solution)
    for name in decorative + possible_rules:
        classifier.record_label(name)
    return fields


def _validated(fields: dict[str, Any]) -> dict[str, Any]:
    """Validate job fields and return them. Raises MalformedJob.

    A constraint's index in the job would mean nothing to the setter, so the error names the
    constraint by its type and cells.
    """
    try:
        parse_job(fields)
    except MalformedJob as error:
        # The error for a constraint starts with its path, such as `rules.constraints.3`.
        if not (found := re.fullmatch(r"rules\.constraints\.(\d+)[.: ]+(.*)", str(error))):
            raise
        constraint = fields["rules"]["constraints"][int(found[1])]
        cells = " ".join(cell_name(*cell) for cell in constraint["cells"][:4]) or "no cells"
        raise MalformedJob(
            f"the {CONSTRAINT_TYPES[constraint['type']].noun} on {cells}: {found[2]}"
        ) from None
    return fields


def is_fpuzzles(value: object) -> bool:
    """Whether a JSON value is a link, or has a grid whose cells are objects."""
    match value:
        case str():
            return bool(LINK.match(value))
        case {"grid": [[dict(), *_], *_]}:
            return True
    return False
