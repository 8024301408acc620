"""The FILE arguments and the flags about boards, which `check` and `submit` share."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, Self, TypeVar

import click

from sudokuq.errors import MalformedJob
from sudokuq.formats import FORMATS, ReadOptions, read_blocks, read_json
from sudokuq.formats.block import Block
from sudokuq.models import ErrorInfo, ErrorRow, Job, Row, Rules, parse_job
from sudokuq.models.answers import INCLUDES
from sudokuq.models.job import Case, parse_shared

F = TypeVar("F", bound=Callable[..., Any])

# Up to this many boards, an input is small: it is counted in advance, and shown board by board.
SMALL = 2_000

_OPTIONS = (
    click.argument("files", metavar="FILE...", nargs=-1, required=True),
    click.option("--solutions", is_flag=True, help="Also count solutions: none, one or many."),
    click.option(
        "--include",
        multiple=True,
        metavar="A,B",
        help=f"More answers: {', '.join(INCLUDES)}.",
    ),
    click.option("--budget", type=click.IntRange(1), help="The solver's work on each board."),
    click.option("--no-blanks", is_flag=True, help="A board that is not full is invalid."),
    click.option("--symbols", help="The alphabet, in order, such as 0123456789ABCDEF."),
    click.option("--box", metavar="2x3", help="Rows and columns of a box."),
    click.option("--rules", type=Path, metavar="FILE.json", help="Variant rules."),
    click.option(
        "--format", type=click.Choice(FORMATS, case_sensitive=False), help="How to read the files."
    ),
    click.option("--size", type=click.IntRange(4, 25), help="Cells in a row of a board."),
    click.option("--column", metavar="NAME", help="Judge this column of a CSV file alone."),
    click.option("--json", "as_json", is_flag=True, help="Print an object for each board."),
    click.option("--output", "-o", type=Path, help="Write a row a board to a .csv or .jsonl file."),
)


def board_options(command: F) -> F:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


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
        return cls(source, block, parse_job({**block.fields, "boards": block.items}))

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
        error = self.block.errors.get(row.index, row.error)
        if error.pointer == "/symbols":
            error = error.model_copy(update={"message": f"{error.message} (--symbols)"})
        return ErrorRow(index=row.index, ref=self.block.refs.get(row.index, row.ref), error=error)

    def halves(self) -> "tuple[Piece, Piece]":
        middle = len(self) // 2
        return self._slice(0, middle), self._slice(middle, len(self))

    def _slice(self, start: int, stop: int) -> "Piece":
        def within(by_position: Mapping[int, Any]) -> dict[int, Any]:
            return {at - start: value for at, value in by_position.items() if start <= at < stop}

        block = replace(
            self.block,
            items=self.block.items[start:stop],
            lines=self.block.lines[start:stop],
            errors=within(self.block.errors),
            refs=within(self.block.refs),
        )
        return Piece.of(self.source, block)


@dataclass(frozen=True)
class BadFile:
    """A fault of a whole file, or of a whole batch in it. The rest is still read."""

    source: str
    error: ErrorInfo


class Inputs:
    """Streams the files as pieces. `count` is their number of boards, if that is small."""

    def __init__(self, flags: Mapping[str, Any], block_size: int) -> None:
        self.files: tuple[str, ...] = flags["files"]
        self._fields = _job_fields(flags)
        self._options = ReadOptions(
            format=flags["format"],
            size=flags["size"],
            column=flags["column"],
            symbols=flags["symbols"],
        )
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
    def include(self) -> list[str]:
        """What the flags and the first jobs ask for."""
        jobs = [piece.batch.include for piece in self._ahead if isinstance(piece, Piece)]
        return [name for name in INCLUDES if name in chain(self._fields.get("include", ()), *jobs)]

    def __iter__(self) -> Iterator[Piece | BadFile]:
        ahead = (self._ahead.pop(0) for _ in range(len(self._ahead)))
        return chain(ahead, self._rest)

    def _read(self, block_size: int) -> Iterator[Piece | BadFile]:
        for file in self.files:
            # Unlike Path.exists, this takes a board that is too long to be a file name.
            source = file if os.path.exists(file) or file == "-" else ""  # noqa: PTH110
            try:
                for block in read_blocks(file, self._options, block_size):
                    _apply_flags(block, self._fields)
                    yield Piece.of(source, block)
            except MalformedJob as error:
                yield BadFile(source, ErrorInfo.of(error))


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
            holder["rules"] = rules | filled


def _job_fields(flags: Mapping[str, Any]) -> dict[str, Any]:
    rules = _read_rules(flags["rules"]) if flags["rules"] else {}
    if flags["box"]:
        if not (box := re.fullmatch(r"(\d{1,2})\s*[xX×]\s*(\d{1,2})", flags["box"].strip())):
            raise click.BadParameter("give rows and columns, such as 2x3", param_hint="--box")
        rules["box"] = [int(side) for side in box.groups()]
    if flags["no_blanks"]:
        rules["no_blanks"] = True
    given = {
        "check": "solutions" if flags["solutions"] else None,
        "include": " ".join(flags["include"]).lower().replace(",", " ").split() or None,
        "budget": flags["budget"],
        "symbols": flags["symbols"],
        "rules": rules or None,
    }
    fields = {name: value for name, value in given.items() if value is not None}
    parse_shared(fields)  # Refuse a bad flag once, not for each file.
    return fields


def _read_rules(path: Path) -> dict[str, Any]:
    """The file holds the rules, bare or as {"rules": ...}."""
    try:
        rules = read_json(path)
        if isinstance(rules, dict) and rules.keys() == {"rules"}:
            rules = rules["rules"]
        return Rules.parse(rules).model_dump(exclude_defaults=True)
    except MalformedJob as error:
        raise MalformedJob(f"--rules {path}: {error}") from None
