"""Migrate open work from storage format 1."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from sudokuq.models.job import MAX_ITEM_BYTES
from sudokuq.redis_io.steps import Op
from sudokuq.store.chunks import stand_in
from sudokuq.store.keys import QUEUES
from sudokuq.store.link import Call, Link, milliseconds

_WINDOW = 2**20
_NESTING = np.zeros(256, np.int8)
_NESTING[list(b"[{")], _NESTING[list(b"]}")] = 1, -1


def migrate_open_work(link: Link) -> Op[bool]:
    """Turn some of format 1's open work into tasks, and return whether there may be more."""
    hub = link.layout.hub
    old_keys = [f"{hub.prefix}due", *(f"{hub.prefix}waiting:{queue}" for queue in QUEUES)]
    if link.layout.is_spread or not (yield from link.call(hub, ("EXISTS", *old_keys))):
        return False
    call = Call(hub, {"ttl": milliseconds(link.settings.result_ttl)})
    return bool((yield from link.run("migrate", call)).reply)


def without_oversize_items(chunk: bytes) -> bytes:
    """They put no limit on an item, and parsing one can take twenty times its size."""
    if len(chunk) <= MAX_ITEM_BYTES:
        return chunk
    bounds = pairwise([0, *_commas_between_items(chunk), len(chunk) - 1])
    items = (memoryview(chunk)[before + 1 : after] for before, after in bounds)
    return b"[%s]" % b",".join(i if len(i) <= MAX_ITEM_BYTES else stand_in(len(i)) for i in items)


def _commas_between_items(chunk: bytes) -> Iterator[int]:
    unescaped = chunk.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    quotes = depth = 0
    for start in range(0, len(chunk), _WINDOW):
        text = np.frombuffer(unescaped[start : start + _WINDOW], np.uint8)
        quotes_so_far = quotes + np.cumsum(text == ord('"'))
        in_no_string = quotes_so_far % 2 == 0
        depths = depth + np.cumsum(_NESTING[text] * in_no_string)
        found = np.flatnonzero(in_no_string & (depths == 1) & (text == ord(",")))
        yield from (start + found).tolist()
        quotes, depth = quotes_so_far[-1], depths[-1]
