"""A section of a file as a batch job, with what is needed to trace each row back to the file."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

from sudokuq.errors import MalformedJob
from sudokuq.formats.advice import add_advice
from sudokuq.formats.section import Section
from sudokuq.judge.parsing import ref_of
from sudokuq.models import ErrorInfo, ErrorRow, Job, Row, parse_job
from sudokuq.models.job import UNREAD, Case


@dataclass(frozen=True)
class FileBatch:
    """A section of a file, and the batch job that holds its boards in the same order."""

    source: str  # The name of the file and its sheet. Empty for a board given as an argument.
    section: Section
    job: Job

    def __len__(self) -> int:
        return len(self.section.items)

    @classmethod
    def of(cls, source: str, section: Section) -> Self:
        """Make a batch of the section. If its job fields are invalid, each board gets the error."""
        try:
            return cls(source, section, parse_job({**section.fields, "boards": section.items}))
        except MalformedJob as error:
            section = _with_error_on_every_board(section, ErrorInfo.of(error))
            return cls(source, section, parse_job({"boards": section.items}))

    def to_store(self) -> Job:
        """Return the job to submit, whose results make sense to someone without the file.

        It carries the line of each board, and the reader's error for each unreadable one.
        """
        section, items = self.section, list(self.section.items)
        if not section.is_batch:  # A JSON batch is submitted as it was written.
            for position, error in section.errors.items():
                items[position] = {UNREAD: error.message, "ref": section.refs.get(position)}
        return parse_job(self.job, boards=items, lines=section.lines)

    def job_at(self, position: int) -> Job:
        """Return one of the boards as a job of its own. Raises MalformedJob."""
        item = self.section.items[position]
        item_fields = item if isinstance(item, dict) else {"board": item}
        return parse_job(self.section.fields | item_fields)

    def case_at(self, position: int) -> Case | None:
        """Return one of the boards, parsed together with its rules, or None if it is malformed."""
        try:
            return self.job.case_of(self.section.items[position])
        except MalformedJob:
            return None

    def with_advice(self, row: Row) -> Row:
        """Return the row with the most helpful error message. A verdict is returned unchanged.

        The reader's error, if there is one, replaces the judge's, and a flag that would fix the
        error is suggested.
        """
        if not isinstance(row, ErrorRow):
            return row
        section, index = self.section, row.index
        error = section.errors.get(index, row.error)
        error = add_advice(error, section.items[index], self.job.symbols)
        return ErrorRow(index=index, ref=section.refs.get(index, row.ref), error=error)

    def halves(self) -> "Iterator[FileBatch]":
        for start, stop in pairwise([0, len(self) // 2, len(self)]):
            yield FileBatch.of(self.source, self.section.slice(start, stop))


def _with_error_on_every_board(section: Section, error: ErrorInfo) -> Section:
    """Return the section with every board marked unreadable. Refs and earlier errors are kept."""
    count = len(section.items)
    refs = {position: ref for position, item in enumerate(section.items) if (ref := ref_of(item))}
    return replace(
        section,
        items=[None] * count,
        errors=dict.fromkeys(range(count), error) | section.errors,
        refs=refs | section.refs,
        fields={},
        is_batch=False,
    )
