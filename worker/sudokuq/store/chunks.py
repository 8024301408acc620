"""A batch's boards, in chunks of JSON that a worker can parse in bounded time and memory."""

import json
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_json

from sudokuq.errors import MalformedJob
from sudokuq.judge.parsing import ref_of
from sudokuq.models.columns import Column
from sudokuq.models.job import MAX_ITEM_BYTES, MAX_JOB_BYTES, OVERSIZE, Check

# 4,000 9×9 boards are a few milliseconds of checking, and a single job waits for no more than that.
_CHUNK_BOARDS: dict[Check, int] = {"rules": 4_000, "solutions": 250}
_CHUNK_BYTES = 384 * 2**10
# Items are written this many at a time, or else one by one. So none is written more than twice.
_RUN = 125

_ORDERED_KEYS = {("board",), ("board", "puzzle"), ("board", "ref"), ("board", "puzzle", "ref")}
_STEP = 81 + len('"",')
_MOST_DIGITS = 4_300  # Python refuses to read a longer number.


class Chunk(NamedTuple):
    text: bytes
    boards: int


def cut(items: Sequence[Any], check: Check, seen: Callable[[bytes], None]) -> list[Chunk]:
    """Cut a batch into chunks. `seen` is given the JSON of all items, each followed by a comma."""
    chunks: list[Chunk] = []
    texts: list[bytes] = []
    boards = size = total = 0
    for text, run in _runs(items):
        total += len(text) + 1
        if total > MAX_JOB_BYTES:
            message = f"the batch is over {MAX_JOB_BYTES // 2**20} MiB as JSON: split it"
            raise MalformedJob(message, "/boards")
        seen(text)
        seen(b",")
        if len(text) > MAX_ITEM_BYTES:
            text = stand_in(len(text), ref_of(run[0]))
        if texts and (boards + len(run) > _CHUNK_BOARDS[check] or size + len(text) > _CHUNK_BYTES):
            chunks.append(Chunk(b"[%s]" % b",".join(texts), boards))
            texts, boards, size = [], 0, 0
        texts.append(text)
        boards, size = boards + len(run), size + len(text)
    return [*chunks, Chunk(b"[%s]" % b",".join(texts), boards)]


def stand_in(size: int, ref: str | None = None) -> bytes:
    """What is stored for an item of `size` bytes that is over the limit."""
    return to_json({OVERSIZE: size, "ref": ref})


def read(text: bytes, symbols: str | None) -> Column:
    """Its items. Bare 9×9 boards lie at even steps in the text, so they need no object each."""
    if symbols is None and len(text) % _STEP == 1 and text[:1] + text[-1:] == b"[]":
        rows = np.frombuffer(text, np.uint8, offset=1).reshape(-1, _STEP)
        cells = rows[:, 1:82].copy()
        if b"." in text:
            cells += (cells == ord(".")) * np.uint8(ord("0") - ord("."))
        cells -= ord("0")
        are_strings = (rows[:, ::82] == ord('"')).all() and (rows[:-1, -1] == ord(",")).all()
        if are_strings and cells.max(initial=0) <= 9:
            return cells
    items: Column = parse(text)
    return items


def parse(text: bytes, **options: Any) -> Any:
    """Read whatever a producer can have written: Pydantic's parser has limits of its own."""
    return json.loads(text, parse_int=_NUMBERS.__getitem__, **options)


def as_json(value: object) -> bytes:
    try:
        return to_json(value, fallback=_plain)
    except (PydanticSerializationError, ValueError):
        message = "boards is not JSON: it is nested too deeply, or holds text that is not Unicode"
        raise MalformedJob(message, "/boards") from None


def _runs(items: Sequence[Any]) -> Iterator[tuple[bytes, Sequence[Any]]]:
    """Yield a few items at a time, with their JSON less its brackets."""
    for start in range(0, len(items), _RUN):
        run = items[start : start + _RUN]
        if len(text := as_json(run)) <= _CHUNK_BYTES:
            yield _in_key_order(text, run)[1:-1], run
        else:
            for item in run:
                yield _in_key_order(as_json([item]), [item])[1:-1], [item]


def _in_key_order(text: bytes, items: Sequence[Any]) -> bytes:
    """JSON objects have no order, so a batch with its keys in another one is the same batch."""
    if b"{" not in text or len(text) > MAX_ITEM_BYTES + len("[]"):
        return text
    orders = {tuple(item) for item in items if isinstance(item, dict)}
    if orders <= _ORDERED_KEYS and b'"rules"' not in text:
        return text
    return to_json(
        parse(text, object_pairs_hook=lambda pairs: dict(sorted(pairs, key=itemgetter(0))))
    )


def _plain(value: Any) -> object:
    """Arrays become lists. Any other stranger becomes an item that is malformed in its own row."""
    if isinstance(value, BaseModel):
        return value.model_dump()
    return value.tolist() if hasattr(value, "tolist") else {type(value).__name__: None}


class _Numbers(dict[str, int]):
    """Looks up a cell's value. Any number too long to read is cut short, and still out of range."""

    def __missing__(self, digits: str) -> int:
        return int(digits[:_MOST_DIGITS])


_NUMBERS = _Numbers({str(value): value for value in range(100)})
