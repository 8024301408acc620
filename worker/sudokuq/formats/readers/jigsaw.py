"""Give a jigsaw board its map of regions, which a reader finds beside it as another board."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from sudokuq.core.board import MAX_SIZE, MIN_SIZE
from sudokuq.errors import MalformedJob
from sudokuq.formats.findings import Found, FoundBoard, Run, damaged
from sudokuq.formats.merging import with_rules
from sudokuq.formats.parts.contents import is_region_map

_LONE_MAP = "this is a map of regions with no board of its own: put it right below its board"


def with_regions(findings: Iterable[Found], is_ignored: bool, is_sheet: bool) -> Iterator[Found]:
    """Join each map to the board before it or, if the file starts with a map, to those after it.

    A map that is all of its file is judged as a board, unless its board may be on another sheet.
    """
    findings = chain.from_iterable(map(_split_at_maps, findings))
    if (first := next(findings, None)) is None:
        return
    if not isinstance(first, FoundBoard) or not _labels(first):
        yield from _with_maps_below(chain([first], findings), is_ignored)
    elif (second := next(findings, None)) is not None:
        yield from _with_maps_above(chain([first, second], findings), is_ignored)
    else:
        yield damaged(first.line, _LONE_MAP) if is_sheet else first


def _with_maps_below(findings: Iterable[Found], is_ignored: bool) -> Iterator[Found]:
    waiting: list[Found] = []  # The last board, since its map may follow.
    try:
        for found in findings:
            if not isinstance(found, FoundBoard) or not (labels := _labels(found)):
                yield from waiting
                waiting = [found]
            elif not waiting:
                yield damaged(found.line, _LONE_MAP)
            else:
                *others, board = _one_by_one(waiting.pop())
                yield from (*others, board if is_ignored else _with_map(board, labels))
    except MalformedJob:
        yield from waiting
        raise
    yield from waiting


def _with_maps_above(findings: Iterable[Found], is_ignored: bool) -> Iterator[Found]:
    labels: list[Any] = []
    unused: list[Found] = []
    for found in chain.from_iterable(map(_one_by_one, findings)):
        if isinstance(found, FoundBoard) and (own := _labels(found)):
            yield from unused
            labels, unused = own, [damaged(found.line, _LONE_MAP)]
        else:
            unused = []
            yield found if is_ignored else _with_map(found, labels)
    yield from unused


def _with_map(found: Found, labels: list[Any]) -> Found:
    if not isinstance(found, FoundBoard):
        return found
    return found._replace(item=with_rules(found.item, {"regions": labels}))


def _labels(entry: FoundBoard) -> list[Any] | None:
    """Return the cells of a board that is a map of regions."""
    board = entry.item
    if isinstance(board, dict) and board.keys() == {"board", "ref"}:
        board = board["board"]
    if isinstance(board, list) and len(board) <= MAX_SIZE and all(map(_is_row, board)):
        board = [cell for row in board for cell in row]
    return [*board] if isinstance(board, str | list) and is_region_map(board) else None


def _is_row(item: object) -> bool:
    return isinstance(item, list | str) and len(item) >= MIN_SIZE


def _split_at_maps(found: Found) -> Iterable[Found]:
    """A run that has maps has one among its first two boards, or else at its end."""
    if isinstance(found, Run):
        ends = (*found.items[:2], found.items[-1])
        if any(_labels(FoundBoard(0, item)) for item in ends):
            return _one_by_one(found)
    return [found]


def _one_by_one(found: Found) -> Iterable[Found]:
    return map(FoundBoard, found.lines, found.items) if isinstance(found, Run) else [found]
