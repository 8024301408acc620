"""Parses the items of a batch into *stacks*: 2-D arrays of boards that share a rule set.

There are two fast paths, which read many boards at once: one for arrays of numbers, and one for
boards in plain text. Any item that they cannot read with certainty takes the slow path, which is
the parser used for a single job. Every error message comes from there.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import compress, filterfalse, repeat
from operator import is_
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sudokuq.core import samurai
from sudokuq.core.board import SIZE_OF_LENGTH, SYMBOLS, UNREADABLE, Cells, translate
from sudokuq.core.rules import RuleSet
from sudokuq.errors import MalformedJob
from sudokuq.models.columns import Column, as_list
from sudokuq.models.job import MAX_REF_LENGTH, BatchItem, Case, Job, with_puzzle
from sudokuq.models.rules import rule_set
from sudokuq.models.verdict import ErrorInfo

# An item with any other field, such as `rules`, takes the slow path.
_PLAIN_FIELDS = {"board", "puzzle", "ref"}
# Matches a surrogate code point, which a Python string can hold but UTF-8 cannot encode.
_SURROGATE = re.compile("[\ud800-\udfff]")


class BoardStack(NamedTuple):
    """Boards that share a rule set, and that either all have givens or all have none.

    `cells` and `givens` have a row for each board. `positions` has each board's index in the input.
    """

    rules: RuleSet
    positions: NDArray[np.intp]
    cells: Cells
    givens: Cells | None


class ParsedItems(NamedTuple):
    """The result of parsing `length` items.

    Each item is either in one of the `stacks`, or in `errors` under its position.
    `job_at(position)` returns an item as the fields of a job of its own. `refs` has each item's
    `ref`, the label that the user gave it, and may be None if no item has one.
    """

    length: int
    stacks: list[BoardStack]
    job_at: Callable[[int], dict[str, Any]]
    refs: list[str | None] | None = None
    errors: Mapping[int, ErrorInfo] = {}


def parse(batch: Job, items: Column, puzzles: Column | None = None) -> ParsedItems:
    """Parse `items` under the shared fields of `batch`. `puzzles` has the givens of each item."""
    return (_parse_texts if batch.extract else _parse_grids)(batch, items, puzzles)


def _parse_grids(batch: Job, items: Column, puzzles: Column | None) -> ParsedItems:
    def item_at(position: int) -> object:
        return with_puzzle(items[position], None if puzzles is None else puzzles[position])

    def job_at(position: int) -> dict[str, Any]:
        return batch.as_single_job(item_at(position))

    refs = None
    if isinstance(items, np.ndarray) and (puzzles is None or isinstance(puzzles, np.ndarray)):
        stacks = list(_stack_numbers(batch, items, puzzles))
    elif len(items) == 1 and type(items[0]) is str:
        # For one board, as in an idle worker's tasks, NumPy's overhead exceeds the slow path's
        # cost.
        stacks = []
    else:
        boards, givens, refs = _text_columns(batch, as_list(items), puzzles)
        stacks = list(_stack_texts(batch, boards, givens))
    if stacks and len(stacks[0].positions) == len(items):
        return ParsedItems(len(items), stacks, job_at, refs)

    # The slow path takes every item that the fast paths left out.
    stacked = set().union(*[stack.positions.tolist() for stack in stacks])
    cases, errors = {}, {}
    for position in filterfalse(stacked.__contains__, range(len(items))):
        try:
            cases[position] = batch.case_of(item_at(position))
        except MalformedJob as error:
            errors[position] = ErrorInfo.of(error)
    return ParsedItems(len(items), stacks + stack_cases(cases), job_at, refs, errors)


def _parse_texts(batch: Job, items: Column, puzzles: Column | None) -> ParsedItems:
    """Replace the text of each item with its grids, and then parse those as usual."""
    plain_items, errors = [], {}
    for position, item in enumerate(items):
        try:
            puzzle = None if puzzles is None else puzzles[position]
            plain_items.append(batch.extracted(item, puzzle))
        except MalformedJob as error:
            errors[position] = ErrorInfo.of(error)
            plain_items.append({"board": "", "ref": ref_of(item)})
    parsed = _parse_grids(batch, plain_items, None)
    return parsed._replace(errors={**parsed.errors, **errors})


def stack_cases(cases: Mapping[int, Case]) -> list[BoardStack]:
    """Group individually parsed boards, keyed by their input position, into stacks."""
    positions_by_key: dict[tuple[RuleSet, bool], list[int]] = defaultdict(list)
    for position, case in cases.items():
        positions_by_key[case.rules, case.givens is None].append(position)
    stacks = []
    for (rules, _), positions in positions_by_key.items():
        cells = _as_cells(b"".join([cases[position].board for position in positions]), rules)
        givens = b"".join([cases[position].givens or b"" for position in positions])
        stacked = _as_cells(givens, rules) if givens else None
        stacks.append(BoardStack(rules, np.array(positions), cells, stacked))
    return stacks


def ref_of(item: object) -> str | None:
    """Return an item's ref if it has a valid one, even if the rest of the item is malformed."""
    ref = item.get("ref") if isinstance(item, dict) else None
    is_valid = isinstance(ref, str) and len(ref) <= MAX_REF_LENGTH and not _SURROGATE.search(ref)
    return ref if is_valid else None


def _text_columns(
    batch: Job, items: Sequence[Any], puzzle_column: Column | None
) -> tuple[Sequence[str], Sequence[str] | None, list[str | None] | None]:
    """Split items into three columns for the text fast path: boards, puzzles and refs.

    The last two may be None if no item has one. A puzzle is "" where an item has none. A board is
    "" where its item is not plain text, which sends the item to the slow path.
    """
    types = set(map(type, items))
    if types == {str} and batch.puzzle is None and puzzle_column is None:
        return items, None, None
    if puzzle_column is not None:
        puzzle_column = as_list(puzzle_column)
        if types == {str} and _are_texts_of_same_lengths(puzzle_column, items):
            return items, puzzle_column, None
        items = [*map(with_puzzle, items, puzzle_column)]
    if types != {dict}:
        items = [item if type(item) is dict else _fields_of(item) for item in items]
    field_names: set[str] = set().union(*items)
    boards: list[Any] = list(map(dict.get, items, repeat("board")))
    puzzles: list[Any] = list(map(dict.get, items, repeat("puzzle"), repeat(batch.puzzle)))
    refs, are_refs_valid = _refs(items) if "ref" in field_names else (None, True)

    # Test whole columns first, and go item by item only if the items are mixed.
    are_plain = field_names <= _PLAIN_FIELDS and set(map(type, boards)) == {str} and are_refs_valid
    if are_plain and "puzzle" not in field_names and batch.puzzle is None:
        return boards, None, refs
    if are_plain and _are_texts_of_same_lengths(puzzles, boards):
        return boards, puzzles, refs
    texts = [_plain_texts(batch, item) for item in items]
    return [board for board, _ in texts], [puzzle for _, puzzle in texts], refs


def _refs(items: Sequence[dict[str, Any]]) -> tuple[list[str | None], bool]:
    """Return each item's ref, with None for an invalid one, and whether all were valid."""
    raw_refs: list[Any] = list(map(dict.get, items, repeat("ref")))
    is_text = set(map(type, raw_refs)) == {str}
    if is_text and max(map(len, raw_refs)) <= MAX_REF_LENGTH and "".join(raw_refs).isascii():
        return raw_refs, True
    refs = list(map(ref_of, items))
    return refs, all(map(is_, refs, raw_refs))


def _fields_of(item: object) -> dict[str, Any]:
    """Return any item as a dict of fields."""
    if isinstance(item, BatchItem):
        return item.given_fields()
    return dict(item) if isinstance(item, Mapping) else {"board": item}


def _are_texts_of_same_lengths(puzzles: Sequence[Any], boards: Sequence[str]) -> bool:
    """Return whether every puzzle is a string of the same length as its board."""
    return set(map(type, puzzles)) == {str} and [*map(len, puzzles)] == [*map(len, boards)]


def _plain_texts(batch: Job, item: dict[str, Any]) -> tuple[str, str]:
    """Return an item's board and puzzle as text, or two empty strings if it needs the slow path."""
    board, puzzle = item.get("board"), item.get("puzzle")
    puzzle = batch.puzzle if puzzle is None else puzzle
    if type(board) is str and item.keys() <= _PLAIN_FIELDS and item.get("ref") is ref_of(item):
        if puzzle is None:
            return board, ""
        if type(puzzle) is str and len(puzzle) == len(board):
            return board, puzzle
    return "", ""


def _stack_texts(
    batch: Job, boards: Sequence[str], puzzles: Sequence[str] | None
) -> Iterator[BoardStack]:
    """Yield stacks of the text boards that the fast path can read, and leave out the others."""
    # Items are stacked by a key: the board's length, negated if the item has a puzzle.
    keys = np.fromiter(map(len, boards), np.intp, len(boards))
    if puzzles:
        keys[np.fromiter(map(bool, puzzles), np.bool_, len(puzzles))] *= -1
    are_all_equal = (keys == keys[:1]).all()  # The usual case, which needs no long list.
    for key in set(keys[:1].tolist() if are_all_equal else keys.tolist()):
        if rules := _rules_for(batch, abs(key)):
            chosen = keys == key
            cells, readable = _read_texts(boards, chosen, rules, batch.symbols)
            givens = None
            if puzzles and key < 0:
                givens, readable_givens = _read_texts(puzzles, chosen, rules, batch.symbols)
                readable &= readable_givens
            yield from _keep_readable(
                readable, BoardStack(rules, chosen.nonzero()[0], cells, givens)
            )


def _stack_numbers(
    batch: Job, boards: NDArray[Any], puzzles: NDArray[Any] | None
) -> Iterator[BoardStack]:
    """Yield one stack of the boards in a numeric array that the fast path can read, if any."""
    length = _cells_per_board(boards)
    rules = _rules_for(batch, length)
    if not rules or (puzzles is not None and _cells_per_board(puzzles) != length):
        return
    cells, readable = _read_numbers(boards, rules)
    givens = None
    if puzzles is not None:
        givens, readable_givens = _read_numbers(puzzles, rules)
        readable &= readable_givens
    elif batch.puzzle is not None:
        try:  # Parse the batch's puzzle once, by pairing it with an empty board.
            shared = batch.case_of([0] * length).givens or b""
        except MalformedJob:
            return
        givens = _as_cells(shared * len(cells), rules)
    yield from _keep_readable(readable, BoardStack(rules, np.arange(len(cells)), cells, givens))


def _cells_per_board(boards: NDArray[Any]) -> int:
    """Return the cell count of each board in an array of flat or square boards, or else 0."""
    match boards.shape:
        case _, cells:
            return int(cells)
        case _, rows, columns if rows == columns:
            return int(rows * columns)
    return 0


def _rules_for(batch: Job, length: int) -> RuleSet | None:
    """Return the rule set for boards of `length` cells, or None if they need the slow path."""
    size = SIZE_OF_LENGTH.get(length)
    if size == samurai.SIZE:  # Only the slow path can tell a 21×21 board from a samurai.
        return None
    if size and len(batch.symbols or SYMBOLS[:size]) == size:
        with suppress(MalformedJob):
            return rule_set(batch.rules, size)
    return None


def _keep_readable(readable: NDArray[np.bool_], stack: BoardStack) -> Iterator[BoardStack]:
    """Yield `stack` without its unreadable boards, or nothing if no board is left."""
    rules, positions, cells, givens = stack
    if readable.any() and readable.all():
        yield stack
    elif readable.any():
        yield BoardStack(
            rules,
            positions[readable],
            cells[readable],
            None if givens is None else givens[readable],
        )


def _read_numbers(boards: NDArray[Any], rules: RuleSet) -> tuple[Cells, NDArray[np.bool_]]:
    """Return the boards as bytes, and a mask of those that hold only whole numbers in range."""
    numbers = boards.reshape(len(boards), rules.size**2)
    with np.errstate(invalid="ignore"):
        cells = np.ascontiguousarray(numbers, np.uint8)
    is_exact = numbers.dtype == np.uint8 or (cells == numbers).all()
    if is_exact and cells.max(initial=0) <= rules.size:
        return cells, np.ones(len(cells), np.bool_)
    return cells, ((cells == numbers) & (cells <= rules.size)).all(axis=1)


def _read_texts(
    texts: Sequence[str], chosen: NDArray[np.bool_], rules: RuleSet, symbols: str | None
) -> tuple[Cells, NDArray[np.bool_]]:
    """Return the `chosen` texts as boards, and a mask of those that were read with certainty."""
    text = "".join(texts if chosen.all() else compress(texts, chosen.tolist()))
    values = translate(text, symbols or SYMBOLS[: rules.size])
    boards = _as_cells(values, rules)
    readable = np.ones(len(boards), np.bool_)
    if UNREADABLE in values:
        readable &= boards.max(axis=1) != UNREADABLE
    if rules.size == 16 and symbols is None and "0" in text:
        # A 0 may be a value of the alphabet 0-F. Only a G on the same board proves it is a blank.
        has_zero = (_as_cells(text.encode("ascii", "replace"), rules) == ord("0")).any(axis=1)
        readable &= ~has_zero | (boards == 16).any(axis=1)
    return boards, readable


def _as_cells(cells: bytes, rules: RuleSet) -> Cells:
    """View boards that lie end to end as an array with one row for each."""
    return np.frombuffer(cells, np.uint8).reshape(-1, rules.size**2)
