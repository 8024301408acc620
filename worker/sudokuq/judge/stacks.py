"""Parse the items of a chunk into arrays, one for each rule set.

Boards in plain text are read all at once. Whatever that cannot vouch for goes through the
same parser as a single job, which is also where every error comes from.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.board import SIZE_OF_LENGTH, SYMBOLS, UNREADABLE, translate
from sudokuq.core.rules import RuleSet
from sudokuq.core.vector import Boards
from sudokuq.errors import MalformedJob
from sudokuq.models.job import MAX_REF, Case, Job
from sudokuq.models.rules import rule_set
from sudokuq.models.verdict import ErrorInfo

_PLAIN_FIELDS = {"board", "puzzle", "ref"}


class Stack(NamedTuple):
    """Boards under one rule set that all have givens, or all have none."""

    rules: RuleSet
    positions: NDArray[np.intp]
    boards: Boards
    givens: Boards | None


class Parsed(NamedTuple):
    stacks: list[Stack]
    refs: list[str | None] | None
    errors: dict[int, ErrorInfo]


def parse_chunk(batch: Job, items: Sequence[Any]) -> Parsed:
    boards, puzzles, refs = _columns(batch, items)
    stacks = list(_plain_stacks(batch, boards, puzzles))
    unread = np.ones(len(items), np.bool_)
    for stack in stacks:
        unread[stack.positions] = False

    errors = {}
    alike: defaultdict[tuple[RuleSet, bool], dict[int, Case]] = defaultdict(dict)
    for position in unread.nonzero()[0].tolist():
        try:
            case = batch.case_of(items[position])
        except MalformedJob as error:
            errors[position] = ErrorInfo.of(error)
        else:
            alike[case.rules, case.givens is None][position] = case
    for (rules, _), cases in alike.items():
        cells = b"".join(case.board for case in cases.values())
        givens = b"".join(case.givens or b"" for case in cases.values())
        stacked = _array(givens, rules) if givens else None
        stacks.append(Stack(rules, np.array(list(cases)), _array(cells, rules), stacked))
    return Parsed(stacks, refs, errors)


def ref_of(item: object) -> str | None:
    """An item's ref, if it has a sound one, whatever else is wrong with the item."""
    ref = item.get("ref") if isinstance(item, dict) else None
    return ref if isinstance(ref, str) and len(ref) <= MAX_REF else None


def _columns(
    batch: Job, items: Sequence[Any]
) -> tuple[Sequence[str], Sequence[str] | None, list[str | None] | None]:
    """Boards, puzzles (None if there are none) and refs.

    A puzzle is "" where an item has none, and a board is "" where its item is not plain text.
    """
    kinds = set(map(type, items))
    if kinds == {str} and batch.puzzle is None:
        return items, None, None
    if kinds != {dict}:
        items = [item if type(item) is dict else {"board": item} for item in items]
    names: set[str] = set().union(*items)
    boards: list[Any] = list(map(dict.get, items, repeat("board")))
    puzzles: list[Any] = list(map(dict.get, items, repeat("puzzle"), repeat(batch.puzzle)))
    refs = list(map(ref_of, items)) if "ref" in names else None

    plain = names <= _PLAIN_FIELDS and set(map(type, boards)) == {str}
    plain = plain and (not refs or refs == list(map(dict.get, items, repeat("ref"))))
    if plain and "puzzle" not in names and batch.puzzle is None:
        return boards, None, refs
    if plain and set(map(type, puzzles)) == {str} and [*map(len, puzzles)] == [*map(len, boards)]:
        return boards, puzzles, refs
    texts = [_texts(batch, item) for item in items]
    return [board for board, _ in texts], [puzzle for _, puzzle in texts], refs


def _texts(batch: Job, item: dict[str, Any]) -> tuple[str, str]:
    board, puzzle = item.get("board"), item.get("puzzle")
    puzzle = batch.puzzle if puzzle is None else puzzle
    if type(board) is str and item.keys() <= _PLAIN_FIELDS and item.get("ref") == ref_of(item):
        if puzzle is None:
            return board, ""
        if type(puzzle) is str and len(puzzle) == len(board):
            return board, puzzle
    return "", ""


def _plain_stacks(
    batch: Job, boards: Sequence[str], puzzles: Sequence[str] | None
) -> Iterator[Stack]:
    # A key for each kind of item: the board's length, negative where it has givens.
    kinds = np.fromiter(map(len, boards), np.intp, len(boards))
    if puzzles:
        kinds[np.fromiter(map(bool, puzzles), np.bool_, len(puzzles))] *= -1
    for kind in set(kinds.tolist()):
        size = SIZE_OF_LENGTH.get(abs(kind))
        if size is None or len(batch.symbols or SYMBOLS[:size]) != size:
            continue
        try:
            rules = rule_set(batch.rules, size)
        except MalformedJob:
            continue
        chosen = kinds == kind
        cells, sound = _read(boards, chosen, rules, batch.symbols)
        givens = None
        if puzzles and kind < 0:
            givens, sound_givens = _read(puzzles, chosen, rules, batch.symbols)
            sound &= sound_givens
        positions = chosen.nonzero()[0]
        if sound.all():
            yield Stack(rules, positions, cells, givens)
        elif sound.any():
            givens = None if givens is None else givens[sound]
            yield Stack(rules, positions[sound], cells[sound], givens)


def _read(
    texts: Sequence[str], chosen: NDArray[np.bool_], rules: RuleSet, symbols: str | None
) -> tuple[Boards, NDArray[np.bool_]]:
    """Read the chosen texts, and say which of them held nothing unusual."""
    text = "".join(texts if chosen.all() else compress(texts, chosen.tolist()))
    values = translate(text, symbols or SYMBOLS[: rules.size])
    boards = _array(values, rules)
    sound = np.ones(len(boards), np.bool_)
    if UNREADABLE in values:
        sound &= boards.max(axis=1) != UNREADABLE
    if rules.size == 16 and symbols is None and "0" in text:
        # Only a G proves that the alphabet is not 0-F.
        has_zero = (_array(text.encode("ascii", "replace"), rules) == ord("0")).any(axis=1)
        sound &= ~has_zero | (boards == 16).any(axis=1)
    return boards, sound


def _array(cells: bytes, rules: RuleSet) -> Boards:
    return np.frombuffer(cells, np.uint8).reshape(-1, rules.size**2)
