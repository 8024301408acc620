"""What `Client.parts` yields: the rows of a batch, a stored chunk at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from sudokuq.models import Results, Row


class Table:
    """Some rows of a batch. `results` has them as columns."""

    def __init__(self, results: Results) -> None:
        self.results = results

    def __len__(self) -> int:
        return len(self.results)

    def counts(self) -> Counter[str]:
        """Count the rows that are valid, invalid, malformed or failed, and by their solutions."""
        # The unary plus drops zero counts, and with them "solved".
        return +Counter({**self.results.tally(), "solved": 0})

    def problems(self) -> list[int]:
        """Return the positions of rows with an error, conflict, mistake, or no unique solution."""
        return self.results.problems()

    def rows(
        self, positions: Sequence[int] | None = None, first: int | None = None
    ) -> Iterator[Row]:
        """Yield the rows at `positions`, or all. With `first`, their indexes count from there."""
        results = self.results if first is None else self.results.starting_at(first)
        return iter(results) if positions is None else results.rows(positions)


class Part(NamedTuple):
    """Consecutive rows of a batch, from index `first` on."""

    first: int
    table: Table

    @classmethod
    def of(cls, results: Results) -> Self:
        return cls(results.batch_indexes[0], Table(results))

    @property
    def stop(self) -> int:
        return self.first + len(self.table)
