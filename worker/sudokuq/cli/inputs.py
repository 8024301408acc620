"""The FILE arguments of `check` and `submit`, as a stream of batches."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, Self, TypeGuard

from sudokuq.cli.flags import job_fields, read_options
from sudokuq.errors import MalformedJob
from sudokuq.formats import Block, Reading, read_blocks
from sudokuq.formats.advice import advised
from sudokuq.formats.reports import kept_name
from sudokuq.judge.parsing import ref_of
from sudokuq.models import ErrorInfo, ErrorRow, Job, Row, parse_job
from sudokuq.models.answers import INCLUDES
from sudokuq.models.job import UNREAD, Case
from sudokuq.words import printable

# Up to this many boards, an input is small: it is counted in advance, and shown board by board.
SMALL = 2_000


@dataclass(frozen=True)
class Piece:
    """A block of boards, where it came from, and the batch that it makes with the flags."""

    source: str
    block: Block
    batch: Job

    def __len__(self) -> int:
        return len(self.block.items)

    @classmethod
    def of(cls, source: str, block: Block) -> Self:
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
        error = advised(block.errors.get(at, row.error), block.items[at])
        return ErrorRow(index=at, ref=block.refs.get(at, row.ref), error=error)

    def halves(self) -> "Iterator[Piece]":
        for start, stop in pairwise([0, len(self) // 2, len(self)]):
            yield Piece.of(self.source, self.block.slice(start, stop))


@dataclass(frozen=True)
class BadFile:
    """A fault of a whole file, or of a whole batch in it. The rest is still read."""

    source: str
    error: ErrorInfo


class Inputs:
    """Streams the files as pieces. `count` is their number of boards, if that is small."""

    def __init__(
        self, flags: Mapping[str, Any], block_size: int, explain: Callable[[str], None]
    ) -> None:
        self.files: tuple[str, ...] = flags["files"]
        self._fields, self._options = job_fields(flags), read_options(flags)
        self.kept_names = [*map(kept_name, self._options.keep)]
        self._explain = explain if flags["explain"] else lambda _: None
        self._rest = self._read(block_size)
        self._ahead: list[Piece | BadFile] = []
        self.count: int | None = 0
        for piece in self._rest:
            self._ahead.append(piece)
            self.count += len(piece) if isinstance(piece, Piece) else 0
            if self.count > SMALL:
                self.count = None
                break

    @property
    def size(self) -> int:
        """The bytes of the files, as far as that is known before reading them."""
        return sum(Path(file).stat().st_size for file in self.files if _exists(file))

    @property
    def include(self) -> list[str]:
        """What the flags and the first jobs ask for."""
        jobs = [piece.batch.include for piece in self._ahead if isinstance(piece, Piece)]
        return [name for name in INCLUDES if name in chain(self._fields.get("include", ()), *jobs)]

    def __iter__(self) -> Iterator[Piece | BadFile]:
        ahead = (self._ahead.pop(0) for _ in range(len(self._ahead)))
        return chain(ahead, self._rest)

    def _read(self, block_size: int) -> Iterator[Piece | BadFile]:
        for file in self.files:
            source = file if _exists(file) or file == "-" else ""
            try:
                explain = partial(self._describe, source)
                for block in read_blocks(file, self._options, block_size, explain):
                    _apply_flags(block, self._fields)
                    yield Piece.of(_named(source, block.sheet), block)
            except MalformedJob as error:
                yield BadFile(source, ErrorInfo.of(error))

    def _describe(self, source: str, reading: Reading) -> None:
        name = _named(source, reading.sheet) or "the argument"
        self._explain(printable(f"{name}: read as {reading.form} (--format)"))
        for flag, choice in reading.choices.items():
            self._explain(printable(f"  {choice} ({flag})"))


def _exists(file: str) -> bool:
    """Unlike Path.exists, this takes a board that is too long to be a file name."""
    return os.path.exists(file)  # noqa: PTH110


def _named(source: str, sheet: str | None) -> str:
    return f"{source}[{sheet}]" if sheet else source


def _apply_flags(block: Block, flags: dict[str, Any]) -> None:
    """Flags say what to check. Of what a board is, they only fill in what its file leaves out."""
    own = {name: block.fields.get(name) for name in ("symbols", "rules")}
    if "include" in flags:
        own["include"] = [*{*flags["include"], *block.fields.get("include", ())}]
    block.fields = block.fields | flags | {name: v for name, v in own.items() if v is not None}
    if "rules" not in flags:
        return
    for holder in (block.fields, *block.items):
        if isinstance(holder, dict) and isinstance(rules := holder.get("rules"), dict):
            has_layout = bool(rules.get("box") or rules.get("regions"))
            filled = {
                name: value
                for name, value in flags["rules"].items()
                if rules.get(name) is None and not (has_layout and name in ("box", "regions"))
            }
            if flags["rules"].get("no_blanks"):
                filled["no_blanks"] = True
            if _are_pencil_marks(marks := rules.get("constraints")):
                filled["constraints"] = [*flags["rules"].get("constraints", ()), *marks]
            holder["rules"] = rules | filled


def _are_pencil_marks(constraints: Any) -> TypeGuard[list[Any]]:
    """They say nothing of a puzzle's other constraints."""
    return type(constraints) is list and all(
        isinstance(each, dict) and each.get("type") == "candidates" for each in constraints
    )
