"""The boards of a file, as the commands take them."""

from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias

from sudokuq.models import ErrorInfo

Kept: TypeAlias = tuple[str | None, ...]


@dataclass
class Section:
    """Consecutive boards of one file, or of one `sheet` in it, that share their job fields.

    `items` are batch items: a board, or a dict of `board`, `puzzle`, `ref` and `rules`.
    `lines` has the line on which each starts, and `kept` its cells in the columns to keep, if any.
    A board that could not be read keeps its place as None, with its error in `errors` under that
    position, and its ref, if any, in `refs`.

    `fields` are job fields from a JSON job (`check`, `symbols`, `budget`, `id`, ...), already
    validated. A job with an `id` is alone in its section, and so is a JSON batch (`is_batch`).
    """

    items: list[Any]
    lines: list[int]
    errors: dict[int, ErrorInfo] = field(default_factory=dict)
    refs: dict[int, str] = field(default_factory=dict)
    fields: dict[str, Any] = field(default_factory=dict)
    is_batch: bool = False
    kept: dict[int, Kept] = field(default_factory=dict)
    sheet: str | None = None

    def goes_on_in(self, other: Self) -> bool:
        """The two could be one section."""
        are_alike = (self.fields, self.sheet) == (other.fields, other.sheet)
        return are_alike and not (self.is_batch or other.is_batch)

    def extend(self, other: Self) -> None:
        def moved(by_position: dict[int, Any]) -> dict[int, Any]:
            return {len(self.items) + at: value for at, value in by_position.items()}

        self.errors |= moved(other.errors)
        self.refs |= moved(other.refs)
        self.kept |= moved(other.kept)
        self.items += other.items
        self.lines += other.lines

    def slice(self, start: int, stop: int) -> Self:
        def within(by_position: dict[int, Any]) -> dict[int, Any]:
            return {at - start: value for at, value in by_position.items() if start <= at < stop}

        return replace(
            self,
            items=self.items[start:stop],
            lines=self.lines[start:stop],
            errors=within(self.errors),
            refs=within(self.refs),
            kept=within(self.kept),
        )
