"""Group the boards that a reader finds into sections, each small enough to be one batch."""

from collections.abc import Iterable, Iterator

from pydantic_core import to_json

from sudokuq.errors import MalformedJob
from sudokuq.formats.encoding import NOT_UTF8, REPLACEMENT_CHARACTER
from sudokuq.formats.findings import Damaged, Found, FoundBoard, Run
from sudokuq.formats.section import Section
from sudokuq.models import ErrorInfo
from sudokuq.models.job import MAX_REF_LENGTH

MAX_SECTION_BYTES = 2 * 2**20


def pack(findings: Iterable[Found], max_boards: int) -> Iterator[Section]:
    """Yield the findings as sections, in order.

    A section ends at `max_boards` boards, at about MAX_SECTION_BYTES, or where the job fields
    change. If the reader raises MalformedJob, the boards that it found before are yielded first.
    """
    section, section_bytes = Section([], []), 0
    try:
        for found in findings:
            if isinstance(found, Section):  # A JSON batch, which stays as it is.
                yield from (each for each in (section, found) if each.items)
                section, section_bytes = Section([], []), 0
                continue
            # Only a FoundBoard has job fields. Other findings join the current section.
            fields = (found.fields or {}) if isinstance(found, FoundBoard) else section.fields
            if fields != section.fields:
                if section.items:
                    yield section
                section, section_bytes = Section([], [], fields=fields), 0
            lines, items, kept = found if isinstance(found, Run) else _as_run(found, section)
            # The items of a run are of about one size, so only the first is measured.
            item_bytes = _size_of(items[0]) + (_size_of(kept[0]) if kept else 0)
            start = 0
            while start < len(items):
                stop = min(len(items), start + max_boards - len(section.items))
                section.kept.update(enumerate(kept[start:stop], len(section.items)))
                section.lines += lines[start:stop]
                section.items += items[start:stop]
                section_bytes += (stop - start) * item_bytes
                start = stop
                is_full = len(section.items) == max_boards or section_bytes >= MAX_SECTION_BYTES
                if is_full or "id" in fields:  # A job with its own ID is alone in its section.
                    yield section
                    section, section_bytes = Section([], []), 0
    except MalformedJob:
        if section.items:
            yield section
        raise
    if section.items:
        yield section


def _as_run(found: FoundBoard | Damaged, section: Section) -> Run:
    """Return one board as a Run of length one.

    If the board could not be read, or its ref or kept cells are not UTF-8, its item is None, and
    its error and ref are recorded in `section`, which it is about to join.
    """
    if isinstance(found, FoundBoard):
        ref = found.item.get("ref") if isinstance(found.item, dict) else None
        if REPLACEMENT_CHARACTER not in f"{ref}{found.kept or ''}":
            return Run([found.line], [found.item], [found.kept] if found.kept else [])
        found = Damaged(found.line, MalformedJob(NOT_UTF8), ref, found.kept)
    section.errors[len(section.items)] = ErrorInfo.of(found.error)
    if isinstance(found.ref, str) and 0 < len(found.ref) <= MAX_REF_LENGTH:
        section.refs[len(section.items)] = found.ref
    return Run([found.line], [None], [found.kept] if found.kept else [])


def _size_of(item: object) -> int:
    """Return roughly how many bytes the item takes as JSON."""
    return len(item) if isinstance(item, str) else len(to_json(item))
