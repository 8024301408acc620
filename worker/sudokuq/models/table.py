"""The rows of a chunk, kept as columns: a board makes no Python object until its row is read."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self, get_args

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.board import Board, to_rows
from sudokuq.core.check import Clash
from sudokuq.core.solutions import Solutions
from sudokuq.core.vector import NO_NUMBER, RULES, Clashes
from sudokuq.models.verdict import ErrorInfo, ErrorRow, Row, VerdictRow, conflicts_of

# A row's `solutions` is an index into this. Stored results depend on the order.
ANSWERS: tuple[Solutions | None, ...] = (None, *get_args(Solutions))
ROW = np.dtype([("size", "u1"), ("complete", "?"), ("solutions", "u1")])


@dataclass(frozen=True)
class Table:
    """Everything is keyed by a board's position in the chunk."""

    marks: NDArray[np.void]
    clashes: Clashes
    refs: Sequence[str | None] | None = None
    errors: Mapping[int, ErrorInfo] = field(default_factory=dict)
    solutions: Mapping[int, Board] = field(default_factory=dict)

    @classmethod
    def of_error(cls, error: ErrorInfo, refs: Sequence[str | None]) -> Self:
        """Rows that all have the same error."""
        errors = dict.fromkeys(range(len(refs)), error)
        return cls(np.zeros(len(refs), ROW), Clashes.join([]), refs, errors)

    @classmethod
    def join(cls, tables: Sequence[Self]) -> Self:
        """Put one or more tables end to end."""
        if len(tables) == 1:
            return tables[0]
        refs: list[str | None] = []
        clashes, errors, solutions = [], {}, {}
        for table in tables:
            first, heads = len(refs), table.clashes.heads.copy()
            heads["board"] += first
            clashes.append(Clashes(heads, table.clashes.cells))
            errors.update({first + row: error for row, error in table.errors.items()})
            solutions.update({first + row: board for row, board in table.solutions.items()})
            refs += table.refs or [None] * len(table)
        marks = np.concatenate([table.marks for table in tables])
        has_refs = any(table.refs for table in tables)
        return cls(marks, Clashes.join(clashes), refs if has_refs else None, errors, solutions)

    def __len__(self) -> int:
        return len(self.marks)

    def counts(self) -> Counter[str]:
        """Count rows as valid, invalid, malformed or failed, and by number of solutions."""
        counts = Counter(
            "malformed" if error.is_refusal else "failed" for error in self.errors.values()
        )
        counts["invalid"] = int(self._invalid().sum())
        counts["valid"] = len(self) - counts["invalid"] - len(self.errors)
        answered = np.bincount(self.marks["solutions"]).tolist()
        counts.update({name: n for name, n in zip(ANSWERS, answered, strict=False) if name})
        return +counts

    def problems(self) -> list[int]:
        """The positions of rows that are invalid, have an error, or lack a unique solution."""
        answers = self.marks["solutions"]
        found = self._invalid() | ((answers != 0) & (answers != ANSWERS.index("one")))
        found[list(self.errors)] = True
        positions: list[int] = found.nonzero()[0].tolist()
        return positions

    def rows(self, positions: Sequence[int] | None = None, first: int = 0) -> Iterator[Row]:
        """Build the rows at `positions`. `first` is the index of position 0 in its batch."""
        positions = range(len(self)) if positions is None else positions
        heads, cells = self.clashes
        head_bounds = np.searchsorted(heads["board"], np.arange(len(self) + 1)).tolist()
        cell_starts = np.cumsum(heads["cells"], dtype=np.intp) - heads["cells"]
        marks = self.marks[np.asarray(positions, np.intp)].tolist()
        for position, (size, complete, answer) in zip(positions, marks, strict=True):
            ref = self.refs[position] if self.refs else None
            if position in self.errors:
                yield ErrorRow(index=first + position, ref=ref, error=self.errors[position])
                continue
            start, stop = head_bounds[position], head_bounds[position + 1]
            conflicts = []
            if start < stop:
                clashes = _clashes(heads[start:stop], cells[cell_starts[start] :])
                conflicts = conflicts_of(clashes, size)
            solution = self.solutions.get(position)
            yield VerdictRow.assemble(
                {
                    "valid": not conflicts,
                    "complete": complete,
                    "solved": complete and not conflicts,
                    "conflicts": conflicts,
                    "solutions": ANSWERS[answer],
                    "solution": solution and to_rows(solution),
                    "index": first + position,
                    "ref": ref,
                }
            )

    def _invalid(self) -> NDArray[np.bool_]:
        invalid = np.zeros(len(self), np.bool_)
        invalid[self.clashes.heads["board"]] = True
        return invalid


def _clashes(heads: NDArray[np.void], cells: NDArray[np.uint16]) -> Iterator[Clash]:
    start = 0
    for _, rule, number, value, count in heads.tolist():
        own = cells[start : start + count].tolist()
        yield Clash(RULES[rule], None if number == NO_NUMBER else number, value, own)
        start += count
