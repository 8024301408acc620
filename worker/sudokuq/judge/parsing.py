"""Parse many items into arrays, one for each rule set.

Arrays of numbers and boards in plain text are read all at once. Whatever that cannot vouch for goes
through the same parser as a single job, which is also where every error comes from.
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
from sudokuq.models.job import MAX_REF, BatchItem, Case, Job, with_puzzle
from sudokuq.models.rules import rule_set
from sudokuq.models.verdict import ErrorInfo

_PLAIN_FIELDS = {"board", "puzzle", "ref"}
_SURROGATE = re.compile("[\ud800-\udfff]")


class BoardStack(NamedTuple):
    """Boards under one rule set that all have givens, or all have none, and their input places."""

    rules: RuleSet
    positions: NDArray[np.intp]
    cells: Cells
    givens: Cells | None


class ParsedItems(NamedTuple):
    length: int
    stacks: list[BoardStack]
    job_at: Callable[[int], dict[str, Any]]
    refs: list[str | None] | None = None
    errors: Mapping[int, ErrorInfo] = {}


def parse(batch: Job, items: Column, puzzles: Column | None = None) -> ParsedItems:
    def item_at(position: int) -> object:
        return with_puzzle(items[position], None if puzzles is None else puzzles[position])

    def job_at(position: int) -> dict[str, Any]:
        return batch.alone(item_at(position))

    refs = None
    if isinstance(items, np.ndarray) and (puzzles is None or isinstance(puzzles, np.ndarray)):
        stacks = list(_stack_numbers(batch, items, puzzles))
    elif len(items) == 1 and type(items[0]) is str:  # An idle worker's task: NumPy would cost more.
        stacks = []
    else:
        boards, givens, refs = _columns(batch, as_list(items), puzzles)
        stacks = list(_stack_texts(batch, boards, givens))
    if stacks and len(stacks[0].positions) == len(items):
        return ParsedItems(len(items), stacks, job_at, refs)

    read, cases, errors = set().union(*[stack.positions.tolist() for stack in stacks]), {}, {}
    for position in filterfalse(read.__contains__, range(len(items))):
        try:
            cases[position] = batch.case_of(item_at(position))
        except MalformedJob as error:
            errors[position] = ErrorInfo.of(error)
    return ParsedItems(len(items), stacks + stack_cases(cases), job_at, refs, errors)


def stack_cases(cases: Mapping[int, Case]) -> list[BoardStack]:
    alike: dict[tuple[RuleSet, bool], list[int]] = defaultdict(list)
    for position, case in cases.items():
        alike[case.rules, case.givens is None].append(position)
    stacks = []
    for (rules, _), positions in alike.items():
        cells = _array(b"".join([cases[at].board for at in positions]), rules)
        givens = b"".join([cases[at].givens or b"" for at in positions])
        stacked = _array(givens, rules) if givens else None
        stacks.append(BoardStack(rules, np.array(positions), cells, stacked))
    return stacks


def ref_of(item: object) -> str | None:
    """An item's ref, if it has a sound one, whatever else is wrong with the item."""
    ref = item.get("ref") if isinstance(item, dict) else None
    is_sound = isinstance(ref, str) and len(ref) <= MAX_REF and not _SURROGATE.search(ref)
    return ref if is_sound else None


def _columns(
    batch: Job, items: Sequence[Any], given: Column | None
) -> tuple[Sequence[str], Sequence[str] | None, list[str | None] | None]:
    """Boards, puzzles (None if there are none) and refs.

    A puzzle is "" where an item has none, and a board is "" where its item is not plain text.
    """
    kinds = set(map(type, items))
    if kinds == {str} and batch.puzzle is None and given is None:
        return items, None, None
    if given is not None:
        given = as_list(given)
        if kinds == {str} and _match(given, items):
            return items, given, None
        items = [*map(with_puzzle, items, given)]
    if kinds != {dict}:
        items = [item if type(item) is dict else _fields_of(item) for item in items]
    names: set[str] = set().union(*items)
    boards: list[Any] = list(map(dict.get, items, repeat("board")))
    puzzles: list[Any] = list(map(dict.get, items, repeat("puzzle"), repeat(batch.puzzle)))
    refs, are_refs_valid = _refs(items) if "ref" in names else (None, True)

    plain = names <= _PLAIN_FIELDS and set(map(type, boards)) == {str} and are_refs_valid
    if plain and "puzzle" not in names and batch.puzzle is None:
        return boards, None, refs
    if plain and _match(puzzles, boards):
        return boards, puzzles, refs
    texts = [_texts(batch, item) for item in items]
    return [board for board, _ in texts], [puzzle for _, puzzle in texts], refs


def _refs(items: Sequence[dict[str, Any]]) -> tuple[list[str | None], bool]:
    """Return each item's ref, with None for an invalid one, and whether all were valid."""
    given: list[Any] = list(map(dict.get, items, repeat("ref")))
    is_text = set(map(type, given)) == {str}
    if is_text and max(map(len, given)) <= MAX_REF and "".join(given).isascii():
        return given, True
    refs = list(map(ref_of, items))
    return refs, all(map(is_, refs, given))


def _fields_of(item: object) -> dict[str, Any]:
    if isinstance(item, BatchItem):
        return item.given_fields()
    return dict(item) if isinstance(item, Mapping) else {"board": item}


def _match(puzzles: Sequence[Any], boards: Sequence[str]) -> bool:
    return set(map(type, puzzles)) == {str} and [*map(len, puzzles)] == [*map(len, boards)]


def _texts(batch: Job, item: dict[str, Any]) -> tuple[str, str]:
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
    # A key for each kind of item: the board's length, negative where it has givens.
    kinds = np.fromiter(map(len, boards), np.intp, len(boards))
    if puzzles:
        kinds[np.fromiter(map(bool, puzzles), np.bool_, len(puzzles))] *= -1
    for kind in set(kinds[:1].tolist() if (kinds == kinds[:1]).all() else kinds.tolist()):
        if rules := _rules_for(batch, abs(kind)):
            chosen = kinds == kind
            cells, sound = _read(boards, chosen, rules, batch.symbols)
            givens = None
            if puzzles and kind < 0:
                givens, sound_givens = _read(puzzles, chosen, rules, batch.symbols)
                sound &= sound_givens
            yield from _only(sound, BoardStack(rules, chosen.nonzero()[0], cells, givens))


def _stack_numbers(
    batch: Job, boards: NDArray[Any], puzzles: NDArray[Any] | None
) -> Iterator[BoardStack]:
    length = _length_of(boards)
    rules = _rules_for(batch, length)
    if not rules or (puzzles is not None and _length_of(puzzles) != length):
        return
    cells, sound = _read_numbers(boards, rules)
    givens = None
    if puzzles is not None:
        givens, sound_givens = _read_numbers(puzzles, rules)
        sound &= sound_givens
    elif batch.puzzle is not None:
        try:
            shared = batch.case_of([0] * length).givens or b""
        except MalformedJob:
            return
        givens = _array(shared * len(cells), rules)
    yield from _only(sound, BoardStack(rules, np.arange(len(cells)), cells, givens))


def _length_of(boards: NDArray[Any]) -> int:
    """The cells of each, if they are square or flat."""
    match boards.shape:
        case _, cells:
            return int(cells)
        case _, rows, columns if rows == columns:
            return int(rows * columns)
    return 0


def _rules_for(batch: Job, length: int) -> RuleSet | None:
    size = SIZE_OF_LENGTH.get(length)
    if size == samurai.SIZE:  # Only a closer look tells such a board from a samurai.
        return None
    if size and len(batch.symbols or SYMBOLS[:size]) == size:
        with suppress(MalformedJob):
            return rule_set(batch.rules, size)
    return None


def _only(sound: NDArray[np.bool_], boards: BoardStack) -> Iterator[BoardStack]:
    rules, positions, cells, givens = boards
    if sound.any() and sound.all():
        yield boards
    elif sound.any():
        yield BoardStack(
            rules, positions[sound], cells[sound], None if givens is None else givens[sound]
        )


def _read_numbers(boards: NDArray[Any], rules: RuleSet) -> tuple[Cells, NDArray[np.bool_]]:
    """Their cells, and which of them are all whole numbers in range."""
    numbers = boards.reshape(len(boards), rules.size**2)
    with np.errstate(invalid="ignore"):
        cells = np.ascontiguousarray(numbers, np.uint8)
    is_exact = numbers.dtype == np.uint8 or (cells == numbers).all()
    if is_exact and cells.max(initial=0) <= rules.size:
        return cells, np.ones(len(cells), np.bool_)
    return cells, ((cells == numbers) & (cells <= rules.size)).all(axis=1)


def _read(
    texts: Sequence[str], chosen: NDArray[np.bool_], rules: RuleSet, symbols: str | None
) -> tuple[Cells, NDArray[np.bool_]]:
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


def _array(cells: bytes, rules: RuleSet) -> Cells:
    return np.frombuffer(cells, np.uint8).reshape(-1, rules.size**2)
