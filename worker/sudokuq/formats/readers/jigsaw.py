"""Attach a jigsaw's map of regions to its board.

A map names the region of each cell, so it has the shape of a board, and the readers return it as
one. This module finds the maps in a reader's output and turns them into `regions` rules.

    1..4.3....2.4...    the board
    1112122233343444    its map
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from sudokuq.core.board import MAX_SIZE, MIN_SIZE
from sudokuq.errors import MalformedJob
from sudokuq.formats.findings import Found, FoundBoard, Run, damaged
from sudokuq.formats.merging import with_rules
from sudokuq.formats.parts.contents import is_region_map

_MAP_WITHOUT_BOARD = (
    "this is a map of regions with no board of its own: put it right below its board"
)


def with_regions(findings: Iterable[Found], is_ignored: bool, is_sheet: bool) -> Iterator[Found]:
    """Join each map to the board before it or, if the file starts with a map, to those after it.

    If `is_ignored`, maps are dropped instead. A map that is alone in its file is judged as a board,
    except on a sheet of a workbook, where its board may be on another sheet.
    """
    findings = chain.from_iterable(map(_split_at_maps, findings))
    if (first := next(findings, None)) is None:
        return
    if not isinstance(first, FoundBoard) or not _as_region_map(first):
        yield from _with_maps_below(chain([first], findings), is_ignored)
    elif (second := next(findings, None)) is not None:
        yield from _with_maps_above(chain([first, second], findings), is_ignored)
    else:
        yield damaged(first.line, _MAP_WITHOUT_BOARD) if is_sheet else first


def _with_maps_below(findings: Iterable[Found], is_ignored: bool) -> Iterator[Found]:
    """Join each map to the board just before it."""
    waiting: list[Found] = []  # The last board, since its map may follow.
    try:
        for found in findings:
            if not isinstance(found, FoundBoard) or not (regions := _as_region_map(found)):
                yield from waiting
                waiting = [found]
            elif not waiting:
                yield damaged(found.line, _MAP_WITHOUT_BOARD)
            else:
                *others, board = _single_boards(waiting.pop())
                yield from (*others, board if is_ignored else _with_map(board, regions))
    except MalformedJob:
        yield from waiting
        raise
    yield from waiting


def _with_maps_above(findings: Iterable[Found], is_ignored: bool) -> Iterator[Found]:
    """Join each map to all the boards after it, up to the next map."""
    regions: list[Any] = []
    # The error for the latest map, until a board uses that map.
    unused: list[Found] = []
    for found in chain.from_iterable(map(_single_boards, findings)):
        if isinstance(found, FoundBoard) and (new_regions := _as_region_map(found)):
            yield from unused
            regions, unused = new_regions, [damaged(found.line, _MAP_WITHOUT_BOARD)]
        else:
            unused = []
            yield found if is_ignored else _with_map(found, regions)
    yield from unused


def _with_map(found: Found, regions: list[Any]) -> Found:
    if not isinstance(found, FoundBoard):
        return found
    return found._replace(item=with_rules(found.item, {"regions": regions}))


def _as_region_map(found: FoundBoard) -> list[Any] | None:
    """Return the region of each cell if a board is really a map of regions, or else None."""
    board = found.item
    if isinstance(board, dict) and board.keys() == {"board", "ref"}:
        board = board["board"]
    if isinstance(board, list) and len(board) <= MAX_SIZE and all(map(_is_row, board)):
        board = [cell for row in board for cell in row]
    return [*board] if isinstance(board, str | list) and is_region_map(board) else None


def _is_row(item: object) -> bool:
    """Whether an item of a list is long enough to be a row, and so is not a single cell."""
    return isinstance(item, list | str) and len(item) >= MIN_SIZE


def _split_at_maps(found: Found) -> Iterable[Found]:
    """Break a `Run` into single boards if it has a map in it.

    Only the first two boards and the last are tested, since a run with maps has one among them.
    """
    if isinstance(found, Run):
        ends = (*found.items[:2], found.items[-1])
        if any(_as_region_map(FoundBoard(0, item)) for item in ends):
            return _single_boards(found)
    return [found]


def _single_boards(found: Found) -> Iterable[Found]:
    """Return a `Run` as single boards, and anything else as it is."""
    return map(FoundBoard, found.lines, found.items) if isinstance(found, Run) else [found]
