"""Gather what a reader finds into sections."""

from collections.abc import Iterable, Iterator

from pydantic_core import to_json

from sudokuq.errors import MalformedJob
from sudokuq.formats.advice import NOT_UTF8, UNDECODED
from sudokuq.formats.findings import Damaged, Found, FoundBoard, Run
from sudokuq.formats.section import Section
from sudokuq.models import ErrorInfo
from sudokuq.models.job import MAX_REF

MAX_SECTION_BYTES = 2 * 2**20


def pack(findings: Iterable[Found], max_boards: int) -> Iterator[Section]:
    """What was found before a fault is yielded first."""
    section, weight = Section([], []), 0
    try:
        for found in findings:
            if isinstance(found, Section):
                yield from (each for each in (section, found) if each.items)
                section, weight = Section([], []), 0
                continue
            fields = (found.fields or {}) if isinstance(found, FoundBoard) else section.fields
            if fields != section.fields:
                yield from [section] if section.items else ()
                section, weight = Section([], [], fields=fields), 0
            lines, items, kept = found if isinstance(found, Run) else _as_run(found, section)
            start, each = 0, _weight(items[0]) + (_weight(kept[0]) if kept else 0)
            while start < len(items):
                stop = min(len(items), start + max_boards - len(section.items))
                section.kept.update(enumerate(kept[start:stop], len(section.items)))
                section.lines += lines[start:stop]
                section.items += items[start:stop]
                start, weight = stop, weight + (stop - start) * each
                if (
                    len(section.items) == max_boards
                    or weight >= MAX_SECTION_BYTES
                    or "id" in fields
                ):
                    yield section
                    section, weight = Section([], []), 0
    except MalformedJob:
        yield from [section] if section.items else ()
        raise
    yield from [section] if section.items else ()


def _as_run(found: FoundBoard | Damaged, section: Section) -> Run:
    """A run of one, whose error goes in the section that it is about to join."""
    if isinstance(found, FoundBoard):
        ref = found.item.get("ref") if isinstance(found.item, dict) else None
        if UNDECODED not in f"{ref}{found.kept or ''}":
            return Run([found.line], [found.item], [found.kept] if found.kept else [])
        found = Damaged(found.line, MalformedJob(NOT_UTF8), ref, found.kept)
    section.errors[len(section.items)] = ErrorInfo.of(found.error)
    if isinstance(found.ref, str) and 0 < len(found.ref) <= MAX_REF:
        section.refs[len(section.items)] = found.ref
    return Run([found.line], [None], [found.kept] if found.kept else [])


def _weight(item: object) -> int:
    return len(item) if isinstance(item, str) else len(to_json(item))
