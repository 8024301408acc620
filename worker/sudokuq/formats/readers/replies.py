"""Choose the columns of a model's replies and of their prompts, and read their cells (--extract).

The texts are passed on as they are. The judge takes the grids out of them, as it does for any job.
"""

from ast import literal_eval
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from sudokuq.core.extraction import MAX_TEXT_BYTES, extract, is_chat
from sudokuq.errors import MalformedJob
from sudokuq.formats.cell_syntax import CellSyntax
from sudokuq.formats.names import flag_with
from sudokuq.formats.parts.reply_names import names_a_prompt, names_a_reply
from sudokuq.formats.readers.givens import NO_COLUMN, is_puzzle
from sudokuq.formats.readers.values import as_text, board_length, flat_text

# Any of these may be the reply if no column has a clearer name. Beside one, it is a reference.
_WEAK_NAMES = {"answer", "answers", "solution", "solutions", "board", "boards", "grid", "text"}
_PROMPTS_TO_TRY = 20


def reply_column(names: Mapping[int, str]) -> int:
    """Return the column of replies, given each column's name. Raises MalformedJob if unclear."""
    found = [index for index, name in names.items() if names_a_reply(name)]
    # Beside a column of replies, the chat is what the model was sent.
    found = [index for index in found if names[index] != "messages"] or found
    found = found or [index for index, name in names.items() if name in _WEAK_NAMES]
    if len(found) == 1:
        return found[0]
    listed = " and ".join(repr(names[index][:40]) for index in (found or [*names])[:10])
    example = f", as with {flag_with('--column', names[found[0]])}" if found else " with --column"
    raise MalformedJob(f"columns {listed} may each hold the replies: choose one{example}")


def prompt_column(
    names: Mapping[int, str], rows: Sequence[Sequence[Any]], reply: int, syntax: CellSyntax
) -> int | None:
    """Return the column with the puzzles of the replies, or None if there is none.

    A column of bare puzzles wins over one of prompts. Raises MalformedJob if two columns differ in
    their puzzles, or if there are prompts but no puzzle can be read in them.
    """
    bare, in_prose, unread = {}, {}, []
    for index, name in names.items():
        values = [as_reply(row[index]) for row in rows[:_PROMPTS_TO_TRY] if index < len(row)]
        boards = [syntax.cells(flat_text(each)) for each in values if board_length(each, syntax)]
        is_prompt = index != reply and names_a_prompt(name)
        if index != reply and boards and 2 * sum(map(is_puzzle, boards)) >= len(values):
            bare[index] = repr(boards)
        elif is_prompt or any(map(has_user_message, values)):
            if any(puzzles := [_puzzle_in(value, syntax) for value in values]):
                in_prose[index] = repr(puzzles)
            else:
                unread.append(index)
    named = {index: bare[index] for index in bare if names_a_prompt(names[index])}
    found = named or bare or in_prose
    if len(set(found.values())) == 1:
        return min(found)
    if not (suspects := [*found] or unread):
        return None
    raise MalformedJob(
        f"{' and '.join(repr(names[index][:40]) for index in suspects[:10])} may hold the givens: "
        f"give {flag_with('--puzzle-column', names[suspects[0]])} to use them, "
        f"or --puzzle-column {NO_COLUMN} to judge the replies without them"
    )


def as_reply(value: Any) -> Any:
    """Return a cell as a job with `extract` takes it: as text, a chat or a list of cells."""
    if isinstance(value, list):
        return value
    text = as_text(value)
    # In a CSV file a chat is JSON, or the Python list that pandas has printed.
    if text.startswith(("[{", "[\n")) and "content" in text and len(text) <= MAX_TEXT_BYTES:
        for parse in from_json, literal_eval:
            with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
                return chat if is_chat(chat := parse(text)) else text
    return text


def is_reply_record(value: Any, column: str | None) -> bool:
    """Whether a JSON value is an object with a reply in it, under a usual key or `column`."""
    return type(value) is dict and any(
        (names_a_reply(key) or key.casefold() in (*_WEAK_NAMES, column))
        and (type(each) is str or is_chat(each))
        for key, each in value.items()
    )


def has_user_message(value: Any) -> bool:
    return is_chat(value) and any(type(m) is dict and m.get("role") == "user" for m in value)


def _puzzle_in(prompt: Any, syntax: CellSyntax) -> Any:
    with suppress(MalformedJob):
        return extract(prompt, "puzzle", len(syntax.symbols) or None, syntax.symbols)
    return None
