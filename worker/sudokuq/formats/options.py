"""The options that say how to read a file. `flags.py` makes them from the user's flags."""

from dataclasses import dataclass

FORMATS = ("lines", "grid", "cells", "csv", "json", "jsonl")
# What --by can work out from the puzzles, in a file with no column of that name.
PUZZLE_GROUPS = ("difficulty", "size")


@dataclass(frozen=True)
class ReadOptions:
    """The user's choices on how to read a file. What is None or empty is detected from the file."""

    format: str | None = None  # One of FORMATS.
    size: int | None = None  # The cells in a row of a board.
    column: str | None = None  # The column or JSON key of the boards to judge.
    symbols: str | None = None  # The alphabet: a character for each value, in order.
    puzzle_column: str | None = None  # The column or key of the givens, or "none".
    ref_column: str | None = None  # The column or key of the boards' names, or "none".
    keep: tuple[str, ...] = ()  # Columns to copy to the report.
    blanks: tuple[str, ...] = ()  # Marks for a blank cell, besides the usual ones.
    records: str | None = None  # A JSON pointer to the one list to read, or the name of a sheet.
    ignore: tuple[str, ...] = ()  # Columns or keys that are only labels, whatever they look like.
    extract: bool = False  # The boards and their givens are inside free text.
    by: str | None = None  # The column to group the summary by, or one of PUZZLE_GROUPS.

    @property
    def by_needs_column(self) -> bool:
        return self.by not in (None, *PUZZLE_GROUPS)

    @property
    def known_size(self) -> int | None:
        """The size of the boards, if it was given or follows from the number of symbols."""
        return self.size or (len(self.symbols) if self.symbols else None)

    @property
    def needs_columns(self) -> bool:
        """Whether an option was given that makes sense only for a file with columns or keys."""
        return bool(self.puzzle_column or self.ref_column or self.keep or self.by_needs_column)
