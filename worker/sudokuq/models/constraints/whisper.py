"""The constraint `whisper`."""

from typing import Literal

from pydantic import Field

from sudokuq.core.blocks import Truths, Values
from sudokuq.models.constraints.base import Relation
from sudokuq.models.constraints.fields import Value, check_range


class Whisper(Relation):
    """Neighbours on the line differ by at least `difference`."""

    noun, complaint = "whisper line", "has neighbours that are too close at {cells}"
    may_cross_itself = True
    type: Literal["whisper"]
    difference: Value | None = Field(default=None, description="By default (n + 1) // 2")

    def fit(self, size: int) -> None:
        super().fit(size)
        check_range("difference", self.difference, size - 1, size)

    def holds(self, first: Values, second: Values, size: int) -> Truths:
        return abs(first - second) >= (self.difference or (size + 1) // 2)
