"""A block of a file, made into a batch."""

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
    """A block of boards, where it came from, and the batch that it makes with the flags."""

    source: str
    block: Section
    batch: Job

    def __len__(self) -> int:
        return len(self.block.items)

    @classmethod
    def of(cls, source: str, block: Section) -> Self:
        """Where the block's fields make no batch, each of its boards gets that error."""
        try:
            return cls(source, block, parse_job({**block.fields, "boards": block.items}))
        except MalformedJob as error:
            errors = dict.fromkeys(range(len(block.items)), ErrorInfo.of(error)) | block.errors
            refs = {at: ref for at, item in enumerate(block.items) if (ref := ref_of(item))}
            items, refs = [None] * len(errors), refs | block.refs
            block = replace(block, items=items, errors=errors, refs=refs, fields={}, is_batch=False)
            return cls(source, block, parse_job({"boards": items}))

    def to_store(self) -> Job:
        """The batch, with what its rows need to make sense to someone without the file."""
        block, items = self.block, [*self.block.items]
        for at, error in () if block.is_batch else block.errors.items():
            items[at] = {UNREAD: error.message, "ref": block.refs.get(at)}
        return parse_job(self.batch, boards=items, lines=block.lines)

    def job_at(self, position: int) -> Job:
        """One of the boards as a job of its own. Raises MalformedJob."""
        item = self.block.items[position]
        return parse_job(self.block.fields | (item if isinstance(item, dict) else {"board": item}))

    def case_at(self, position: int) -> Case | None:
        """One of the boards, parsed, or None if it is malformed."""
        try:
            return self.batch.case_of(self.block.items[position])
        except MalformedJob:
            return None

    def explained(self, row: Row) -> Row:
        """Prefer the reader's account of an error, and name the flag for a field."""
        if not isinstance(row, ErrorRow):
            return row
        block, at = self.block, row.index
        error = advised(block.errors.get(at, row.error), block.items[at], self.batch.symbols)
        return ErrorRow(index=at, ref=block.refs.get(at, row.ref), error=error)

    def halves(self) -> "Iterator[FileBatch]":
        for start, stop in pairwise([0, len(self) // 2, len(self)]):
            yield FileBatch.of(self.source, self.block.slice(start, stop))
