"""The flags that say how to read a file."""

from dataclasses import dataclass

FORMATS = ("lines", "grid", "csv", "json", "jsonl")


@dataclass(frozen=True)
class ReadOptions:
    """Each settles what a file may leave open. None means: tell it from the file."""

    format: str | None = None
    size: int | None = None
    column: str | None = None
    symbols: str | None = None

    @property
    def known_size(self) -> int | None:
        """An alphabet has a symbol for each value, so it gives the size too."""
        return self.size or (len(self.symbols) if self.symbols else None)
