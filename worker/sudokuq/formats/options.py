"""The flags that say how to read a file."""

from dataclasses import dataclass

FORMATS = ("lines", "grid", "cells", "csv", "json", "jsonl")


@dataclass(frozen=True)
class ReadOptions:
    """Each settles what a file may leave open. None means: tell it from the file."""

    format: str | None = None
    size: int | None = None
    column: str | None = None
    symbols: str | None = None
    puzzle_column: str | None = None
    ref_column: str | None = None
    keep: tuple[str, ...] = ()
    blanks: tuple[str, ...] = ()
    records: str | None = None
    ignore: tuple[str, ...] = ()

    @property
    def known_size(self) -> int | None:
        """An alphabet has a symbol for each value, so it gives the size too."""
        return self.size or (len(self.symbols) if self.symbols else None)

    @property
    def needs_columns(self) -> bool:
        return bool(self.puzzle_column or self.ref_column or self.keep)
