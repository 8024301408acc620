"""A section of a file, made into a batch."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

from sudokuq.errors import MalformedJob
from sudokuq.formats.advice import advised
from sudokuq.formats.section import Section
from sudokuq.judge.parsing import ref_of
from sudokuq.models import ErrorInfo, ErrorRow, Job, Row, parse_job
from sudokuq.models.job import UNREAD, Case


@dataclass(frozen=True)
class FileBatch:
    """A section of boards, where it came from, and the batch that it makes with the flags."""

    source: str
    section: Section
    job: Job

    def __len__(self) -> int:
        return len(self.section.items)

    @classmethod
    def of(cls, source: str, section: Section) -> Self:
        """Where the section's fields make no batch, each of its boards gets that error."""
        try:
            return cls(source, section, parse_job({**section.fields, "boards": section.items}))
        except MalformedJob as error:
            errors = dict.fromkeys(range(len(section.items)), ErrorInfo.of(error)) | section.errors
            refs = {at: ref for at, item in enumerate(section.items) if (ref := ref_of(item))}
            items, refs = [None] * len(errors), refs | section.refs
            section = replace(
                section, items=items, errors=errors, refs=refs, fields={}, is_batch=False
            )
            return cls(source, section, parse_job({"boards": items}))

    def to_store(self) -> Job:
        """The batch, with what its rows need to make sense to someone without the file."""
        section, items = self.section, [*self.section.items]
        for at, error in () if section.is_batch else section.errors.items():
            items[at] = {UNREAD: error.message, "ref": section.refs.get(at)}
        return parse_job(self.job, boards=items, lines=section.lines)

    def job_at(self, position: int) -> Job:
        """One of the boards as a job of its own. Raises MalformedJob."""
        item = self.section.items[position]
        return parse_job(
            self.section.fields | (item if isinstance(item, dict) else {"board": item})
        )

    def case_at(self, position: int) -> Case | None:
        """One of the boards, parsed, or None if it is malformed."""
        try:
            return self.job.case_of(self.section.items[position])
        except MalformedJob:
            return None

    def explained(self, row: Row) -> Row:
        """Prefer the reader's account of an error, and name the flag for a field."""
        if not isinstance(row, ErrorRow):
            return row
        section, at = self.section, row.index
        error = advised(section.errors.get(at, row.error), section.items[at], self.job.symbols)
        return ErrorRow(index=at, ref=section.refs.get(at, row.ref), error=error)

    def halves(self) -> "Iterator[FileBatch]":
        for start, stop in pairwise([0, len(self) // 2, len(self)]):
            yield FileBatch.of(self.source, self.section.slice(start, stop))
