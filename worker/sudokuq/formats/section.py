"""`Section`, the unit in which the boards of a file are read. Each can become one batch."""

from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias

from sudokuq.models import ErrorInfo

# A board's cells in the columns that --keep copies to the report, and then in that of --by.
Kept: TypeAlias = tuple[str | None, ...]


@dataclass
class Section:
    """Consecutive boards of one file, or of one `sheet` in it, that share their job fields.

    `items` are batch items: a board, or a dict of `board`, `puzzle`, `ref` and `rules`. `lines` has
    the line on which each item starts. `kept`, `errors` and `refs` are keyed by position in
    `items`. A board that could not be read keeps its place as None, with its error in `errors` and
    its ref, if any, in `refs`.

    `fields` are job fields from a JSON job (`check`, `symbols`, `budget`, `id`, ...), already
    validated. A job with an `id` is alone in its section. So is a JSON batch, which is a job with
    `boards` that was written in the file; then `is_batch` is true.
    """

    items: list[Any]
    lines: list[int]
    errors: dict[int, ErrorInfo] = field(default_factory=dict)
    refs: dict[int, str] = field(default_factory=dict)
    fields: dict[str, Any] = field(default_factory=dict)
    is_batch: bool = False
    kept: dict[int, Kept] = field(default_factory=dict)
    sheet: str | None = None
    start: int = 0  # How many of the file's boards come before these.

    def can_join(self, other: Self) -> bool:
        """Return whether the boards of `other` could be in one batch with this section's."""
        are_alike = (self.fields, self.sheet) == (other.fields, other.sheet)
        return are_alike and not (self.is_batch or other.is_batch)

    def extend(self, other: Self) -> None:
        """Append the boards of `other` to this section."""

        def shifted(by_position: dict[int, Any]) -> dict[int, Any]:
            return {len(self.items) + position: value for position, value in by_position.items()}

        self.errors |= shifted(other.errors)
        self.refs |= shifted(other.refs)
        self.kept |= shifted(other.kept)
        self.items += other.items
        self.lines += other.lines

    def slice(self, start: int, stop: int) -> Self:
        """Return a new section of the boards from position `start` up to `stop`."""

        def within(by_position: dict[int, Any]) -> dict[int, Any]:
            return {
                position - start: value
                for position, value in by_position.items()
                if start <= position < stop
            }

        return replace(
            self,
            items=self.items[start:stop],
            lines=self.lines[start:stop],
            errors=within(self.errors),
            refs=within(self.refs),
            kept=within(self.kept),
            start=self.start + start,
        )
