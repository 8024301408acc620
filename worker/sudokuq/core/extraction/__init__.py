"""Find the grid in free text, such as a language model's reply, for the job field `extract`.

`tags.py` says which parts of the text count. `rows.py` finds the rows of cells in a part, and
`grids.py` joins rows into grids. All three work backwards from the end of the text, and lazily,
because the last grid is the one that is wanted. None of them looks at whether a grid is right.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from math import isqrt
from typing import Any, Literal

from sudokuq.core.board import BLANKS, SIZE_OF_LENGTH
from sudokuq.core.extraction import tags
from sudokuq.core.extraction.grids import Grid, grids_in
from sudokuq.core.extraction.rows import RowFinder
from sudokuq.errors import MalformedJob

MAX_TEXT_BYTES = 2**20
_ROLES = {"board": "assistant", "puzzle": "user"}
_finder_for = lru_cache(maxsize=64)(RowFinder)


def extract(
    value: object, field: Literal["board", "puzzle"], size: int | None, symbols: str | None
) -> Any:
    """Return the grid in text or in a chat, of `size` rows if that is known. Raises MalformedJob.

    Any other value is returned unchanged, since it may be a board already.
    """
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    text = _last_message(value, field) if type(value) is not str and is_chat(value) else value
    if not isinstance(text, str):
        return value
    if len(text) > MAX_TEXT_BYTES // 4 and len(text.encode(errors="replace")) > MAX_TEXT_BYTES:
        raise MalformedJob(f"{field} is over {MAX_TEXT_BYTES >> 20} MiB of text", f"/{field}")
    finder = _finder_for(symbols or "", size is None or size > 9)
    if (
        size in (None, bare_size := SIZE_OF_LENGTH.get(len(text)))
        and bare_size
        and finder.is_bare(text)
    ):
        return text
    grid = _answer_in(text, finder, size) if field == "board" else _puzzle_in(text, finder, size)
    if grid is None:
        shape = f"{size}×{size} " if size else ""
        raise MalformedJob(f"{field} has no whole {shape}grid in its text", f"/{field}")
    return grid


def size_of_grid(grid: object) -> int | None:
    """Return the size that a value from `extract` seems to have, without checking its cells."""
    if isinstance(grid, str):
        return isqrt(len(grid)) or None
    if not isinstance(grid, Sequence) and not getattr(grid, "ndim", 0):
        return None
    cells: Any = grid
    has_rows = len(cells) and _is_row(cells[0])
    return len(cells) if has_rows else isqrt(len(cells)) or None


def is_chat(value: Any) -> bool:
    """Whether a value is a list of chat messages, such as `[{"role": "user", "content": ""}]`."""
    is_list = isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1
    return is_list and len(value) > 0 and isinstance(value[0], Mapping) and "content" in value[0]


def _is_row(item: Any) -> bool:
    return len(item.strip()) > 2 if isinstance(item, str) else hasattr(item, "__len__")


def _last_message(chat: Any, field: str) -> str:
    """Return the text of the last message in the field's role. One with no role has any role."""
    role = _ROLES[field]
    for message in reversed(chat):
        if isinstance(message, Mapping) and message.get("role", role) == role:
            content = message.get("content")
            if not isinstance(content, list | tuple):
                return content if isinstance(content, str) else ""
            # The content is in parts. Those that are images or thinking have no key `text`.
            parts = (part.get("text") if isinstance(part, Mapping) else part for part in content)
            return "\n\n".join(part for part in parts if isinstance(part, str))
    raise MalformedJob(f"{field} has no message with the role {role}", f"/{field}")


def _answer_in(reply: str, finder: RowFinder, size: int | None) -> Grid | None:
    """Return the last grid that is marked as the answer, or else the last of all."""
    reply = tags.without_thinking(reply, is_reply=True)
    marked = tags.marked_parts(reply)
    if marked and (grid := next(_grids(marked, finder, size), None)):
        return grid
    # A marked grid that is cut short is still the answer. A marked word, cell or row is not.
    for part in marked:
        if sum(len(row.cells) for block in finder.blocks(part) for row in block) > (size or 9):
            return None
    return next(_grids([reply], finder, size), None)


def _puzzle_in(prompt: str, finder: RowFinder, size: int | None) -> Grid | None:
    """Return the last grid with both a value and a blank, or else the last of all.

    A prompt may end with an example of the form to answer in, which is a full or an empty grid.
    """
    prompt, last = tags.without_thinking(prompt, is_reply=False), None
    for grid in _grids([*tags.marked_parts(prompt), prompt], finder, size):
        marks = set(grid)
        if marks & set(BLANKS) and marks - set(BLANKS):
            return grid
        last = last or grid
    return last


def _grids(parts: Sequence[str], finder: RowFinder, size: int | None) -> Iterator[Grid]:
    blocks = chain.from_iterable(map(finder.blocks, parts))
    return chain.from_iterable(grids_in(block, finder, size) for block in blocks)
