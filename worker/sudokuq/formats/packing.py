"""Gather what a reader finds into blocks."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from pydantic_core import to_json

from sudokuq.errors import MalformedJob
from sudokuq.formats.block import Block
from sudokuq.models import ErrorInfo
from sudokuq.models.job import MAX_REF

MAX_BLOCK_BYTES = 2 * 2**20


class Entry(NamedTuple):
    """One batch item, and the job fields that go with it."""

    line: int
    item: Any
    fields: dict[str, Any] | None = None


class Damaged(NamedTuple):
    """A board that could not be read."""

    line: int
    error: MalformedJob
    ref: str | None = None


class Run(NamedTuple):
    """Many items of about one size, found with no step in Python for each."""

    lines: Sequence[int]
    items: Sequence[Any]


Found: TypeAlias = Entry | Damaged | Run | Block


def item_of(board: object, ref: str | None) -> object:
    return {"board": board, "ref": ref} if ref else board


def pack(findings: Iterable[Found], block_size: int) -> Iterator[Block]:
    packer = _Packer(block_size)
    try:
        for found in findings:
            yield from packer.add(found)
    except MalformedJob:
        yield from packer.flush()
        raise
    yield from packer.flush()


class _Packer:
    def __init__(self, block_size: int) -> None:
        self._block_size = block_size
        self._block = Block([], [])
        self._bytes = 0

    def add(self, found: Found) -> Iterator[Block]:
        """Yield the blocks that this completes."""
        if isinstance(found, Entry):
            fields = found.fields or {}
            if fields != self._block.fields or "id" in fields:
                yield from self.flush()
                self._block.fields = fields
            yield from self._append(found.line, found.item)
            if "id" in fields:
                yield from self.flush()
        elif isinstance(found, Damaged):
            position = len(self._block.items)
            self._block.errors[position] = ErrorInfo.of(found.error)
            if found.ref and len(found.ref) <= MAX_REF:
                self._block.refs[position] = found.ref
            yield from self._append(found.line, None)
        elif isinstance(found, Run):
            yield from self._extend(found)
        else:
            yield from self.flush()
            yield found

    def flush(self) -> Iterator[Block]:
        block, self._block, self._bytes = self._block, Block([], []), 0
        if block.items:
            yield block

    def _append(self, line: int, item: object) -> Iterable[Block]:
        self._block.lines.append(line)
        self._block.items.append(item)
        self._bytes += _weight(item)
        return self._flush_if_full()

    def _extend(self, run: Run) -> Iterator[Block]:
        start, weight = 0, _weight(run.items[0])
        while start < len(run.items):
            stop = min(len(run.items), start + self._block_size - len(self._block.items))
            self._block.lines += run.lines[start:stop]
            self._block.items += run.items[start:stop]
            self._bytes += (stop - start) * weight
            yield from self._flush_if_full()
            start = stop

    def _flush_if_full(self) -> Iterable[Block]:
        full = len(self._block.items) >= self._block_size or self._bytes >= MAX_BLOCK_BYTES
        return self.flush() if full else ()


def _weight(item: object) -> int:
    return len(item) if isinstance(item, str) else len(to_json(item))
