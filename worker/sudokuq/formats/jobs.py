"""JSON and JSON Lines: boards, jobs, or lists of either."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import repeat
from os import PathLike, fspath
from typing import Any

from pydantic_core import from_json, to_json

from sudokuq.core.board import MAX_SIZE, SIZE_OF_LENGTH
from sudokuq.errors import MalformedJob
from sudokuq.formats.block import Block
from sudokuq.formats.fpuzzles import is_fpuzzles, job_fields
from sudokuq.formats.marks import is_remark
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.packing import Damaged, Entry, Found
from sudokuq.formats.shapes import are_rows
from sudokuq.formats.source import Text, open_text
from sudokuq.models import BatchItem, ErrorInfo, parse_job
from sudokuq.models.job import MAX_JOB_BYTES, parse_shared

MAX_SMALL_JSON = 2**20

_ITEM_FIELDS = frozenset(BatchItem.model_fields)
_REMARK_LINE = re.compile(r"^[ \t]*(#|//|```).*", re.MULTILINE)
_BOARDS = re.compile(r'"boards"\s*:\s*\[')
_BEFORE_ITEM = re.compile(r"[\s,]*")
_NULL = MalformedJob("board must be a string or a list, not null", "/board")


def read_json(path: str | PathLike[str]) -> object:
    """Read a small JSON document, such as a file of rules. Raises MalformedJob."""
    with open_text(fspath(path), ReadOptions()) as text:
        return _parse(_document(text, MAX_SMALL_JSON))


def read_document(text: Text, options: ReadOptions) -> Iterator[Found]:
    document = _document(text, MAX_JOB_BYTES, ": give a job a line, with --format jsonl")
    if document.strip():
        yield from _read_value(_parse(document), _Place(document, 1), options)


def read_json_lines(text: Text, options: ReadOptions) -> Iterator[Found]:
    for number, line in text.lines(MAX_JOB_BYTES):
        if is_remark(line):
            continue
        try:
            value = _parse(line.strip("\ufeff \t,"), is_line=True)
            yield from _read_value(value, _Place(line, number), options)
        except MalformedJob as error:
            yield Damaged(number, error)


def is_json(line: str) -> bool:
    try:
        from_json(line)
    except ValueError:
        return False
    return True


def _document(text: Text, limit: int, advice: str = "") -> str:
    document = text.whole(limit)
    if document is None:
        raise MalformedJob(f"the JSON document is larger than {limit >> 20} MiB{advice}")
    # No JSON string runs over two lines, so these cannot be part of one.
    return _REMARK_LINE.sub("", document)


def _parse(text: str, is_line: bool = False) -> Any:
    try:
        return from_json(text, allow_inf_nan=False)
    except ValueError as error:
        problem = str(error).replace("recursion limit exceeded", "nested too deeply")
    if is_line:
        problem = problem.replace("line 1 ", "")
    elif problem.startswith("trailing characters"):
        problem += "; for a value a line, use --format jsonl"
    raise MalformedJob(f"bad JSON: {problem}")


class _Place:
    """Finds the lines of the values in sound JSON. It only moves forwards, to stay linear."""

    def __init__(self, text: str, line: int) -> None:
        self._text = text
        self._offset = 0
        self.line = line
        self._move_to(len(text) - len(text.lstrip()))

    def items(self, start: re.Pattern[str] = re.compile(r"\[")) -> Iterator["_Place"]:
        """Move to each item in turn of the list that `start` opens."""
        opening = start.search(self._text, self._offset)
        if opening is None or "\n" not in self._text:
            yield from repeat(self)
            return
        end = opening.end()
        while True:
            self._move_to(_BEFORE_ITEM.match(self._text, end).end())  # type: ignore[union-attr]
            begin = self._offset
            if self._text.startswith("]", begin):
                yield from repeat(self)
            end = _DECODER.raw_decode(self._text, begin)[1]
            yield _Place(self._text[begin:end], self.line)

    def _move_to(self, offset: int) -> None:
        self.line += self._text.count("\n", self._offset, offset)
        self._offset = offset


_DECODER = json.JSONDecoder()


def _read_value(value: object, place: _Place, options: ReadOptions) -> Iterator[Found]:
    if isinstance(value, list) and not _is_one_board(value, options):
        for item, item_place in zip(value, place.items(), strict=False):
            yield _read_job(item, item_place)
    else:
        yield _read_job(value, place)


def _is_one_board(items: list[Any], options: ReadOptions) -> bool:
    """Whether most of a list's items are cells or rows, and not boards or jobs."""
    sample = items[: MAX_SIZE**2 + 1]
    sequences = [
        "".join(item.split()) if isinstance(item, str) else item
        for item in sample
        if isinstance(item, list) or (isinstance(item, str) and len(item) > 2)
    ]
    jobs = sum(isinstance(item, dict) for item in sample)
    if 2 * (jobs + len(sequences)) < len(sample):
        return True
    rows = [
        [str(cell or "") for cell in row]
        for row in sequences
        if len(row) <= MAX_SIZE and not any(_is_row(cell) for cell in row)
    ]
    if 2 * len(rows) <= len(sample):
        return False
    widths = [len(row) for row in rows]
    width = max(widths, key=widths.count)
    return are_rows(rows, width, options) if width in SIZE_OF_LENGTH else len(items) <= 2 * width


def _is_row(item: object) -> bool:
    return isinstance(item, list) or (isinstance(item, str) and len(item) > 3)


def _read_job(job: Any, place: _Place) -> Found:
    line = place.line
    if is_fpuzzles(job):
        return read_fpuzzles(line, job)
    if not isinstance(job, dict):
        return Damaged(line, _NULL) if job is None else Entry(line, job)
    if "board" in job and job.keys() <= _ITEM_FIELDS:
        return Entry(line, job)
    try:
        if job.get("board") is None or (job.get("boards"), job.get("puzzles")) != (None, None):
            return _read_batch(job, place)
        shared = {name: job[name] for name in job.keys() - _ITEM_FIELDS - {"boards"}}
        _check_fields(to_json(shared))
    except MalformedJob as error:
        ref = job.get("ref")
        return Damaged(line, error, ref if isinstance(ref, str) else None)
    return Entry(line, {name: job[name] for name in job if name in _ITEM_FIELDS}, _given(shared))


def read_fpuzzles(line: int, source: Any, board: str | None = None) -> Entry | Damaged:
    """`board` is a player's, in place of the one that the source has."""
    try:
        return Entry(line, job_fields(source) | ({"board": board} if board else {}))
    except MalformedJob as error:
        return Damaged(line, error)


def _read_batch(job: dict[str, Any], place: _Place) -> Block:
    items = list(parse_job(job).items())
    fields = _given(job | {"boards": None, "puzzles": None})
    lines = [place.line for _, place in zip(items, place.items(_BOARDS), strict=False)]
    errors = {at: ErrorInfo.of(_NULL) for at, item in enumerate(items) if item is None}
    return Block(items, lines, errors, fields=fields, is_batch=True)


@lru_cache(maxsize=64)
def _check_fields(fields: bytes) -> None:
    parse_shared(from_json(fields))


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
