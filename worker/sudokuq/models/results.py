"""The rows of many boards, kept as columns: a board makes no object until its row is read."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json

from sudokuq.core.board import Cells
from sudokuq.core.conflicts import NO_CONFLICTS, NONE, Conflicts
from sudokuq.core.rules import RULES_BY_CODE
from sudokuq.core.solutions import ANSWERS, NOT_ASKED, ONE
from sudokuq.models.answers import Include
from sudokuq.models.status import Counts
from sudokuq.models.verdict import ErrorInfo, ErrorRow, Findings, FlatConflict, Row, VerdictRow

if TYPE_CHECKING:
    import pyarrow

MARKS = np.dtype([("size", "u1"), ("complete", "?"), ("solutions", "u1")])
_ROWS_AT_ONCE = 4_000


@dataclass(frozen=True, eq=False, repr=False)
class Results(Sequence[Row]):
    """A sequence of rows, and NumPy arrays with an entry for each.

    All fields go by a row's position here. A row with an error has size 0. `solved_cells` is None
    unless solutions were counted, and `indexes` unless they differ from the positions. `answers`
    has the JSON of what `include` asked for. `lines` alone goes by a row's index in its batch.
    """

    marks: NDArray[Any]
    conflicts: Conflicts = NO_CONFLICTS
    refs: Sequence[str | None] | None = None
    errors: Mapping[int, ErrorInfo] = field(default_factory=dict)
    solved_cells: Cells | None = None
    indexes: range | NDArray[np.intp] | None = None
    include: Sequence[Include] = ()
    answers: list[str] | None = None
    lines: NDArray[np.int64] | None = None

    @classmethod
    def of_error(cls, error: ErrorInfo, refs: Sequence[str | None]) -> Self:
        """Rows that all have the same error."""
        errors = dict.fromkeys(range(len(refs)), error)
        return cls(np.zeros(len(refs), MARKS), NO_CONFLICTS, refs, errors)

    @classmethod
    def empty(cls, has_solutions: bool) -> Self:
        solved_cells = np.zeros((0, 0), np.uint8) if has_solutions else None
        return cls(np.zeros(0, MARKS), solved_cells=solved_cells)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Put one or more end to end. Their rows keep their indexes."""
        if len(parts) == 1:
            return parts[0]
        marks = np.concatenate([part.marks.view(np.uint8) for part in parts]).view(MARKS)
        starts = [*accumulate(map(len, parts[:-1]), initial=0)]
        conflicts = Conflicts.join([part.conflicts for part in parts], starts)
        widths = [part.solved_cells.shape[1] for part in parts if part.solved_cells is not None]
        solved = np.zeros((len(marks), max(widths)), np.uint8) if widths else None
        errors = {}
        for start, part in zip(starts, parts, strict=True):
            errors.update({start + position: error for position, error in part.errors.items()})
            if solved is not None and (cells := part.solved_cells) is not None:
                solved[start : start + len(part), : cells.shape[1]] = cells
        refs = None
        if any(part.refs for part in parts):
            refs = [ref for part in parts for ref in part.refs or [None] * len(part)]
        include, answers = max((part.include for part in parts), key=len), None
        if include:
            answers = [each for part in parts for each in part.answers or [""] * len(part)]
        places = _joined([part.places for part in parts])
        return cls(marks, conflicts, refs, errors, solved, places, include, answers, parts[0].lines)

    def starting_at(self, index: int) -> Self:
        if not index and self.indexes is None:
            return self
        return replace(self, indexes=range(index, index + len(self)))

    def head(self, rows: int) -> Self:
        return type(self)(
            self.marks[:rows],
            self.conflicts.before(rows),
            self.refs and self.refs[:rows],
            {position: error for position, error in self.errors.items() if position < rows},
            None if self.solved_cells is None else self.solved_cells[:rows],
            self.places[:rows],
            self.include,
            self.answers and self.answers[:rows],
            self.lines,
        )

    @property
    def places(self) -> range | NDArray[np.intp]:
        """Each row's `index` in its batch. Those of a cancelled batch may have gaps."""
        return range(len(self)) if self.indexes is None else self.indexes

    @property
    def valid(self) -> NDArray[np.bool_]:
        """No conflict, and no error. An unfinished board can be valid."""
        valid: NDArray[np.bool_] = self.marks["size"] > 0
        valid[self.conflicts.heads["board"]] = False
        return valid

    @property
    def complete(self) -> NDArray[np.bool_]:
        return np.array(self.marks["complete"])

    @property
    def solved(self) -> NDArray[np.bool_]:
        return self.valid & self.complete

    @property
    def malformed(self) -> NDArray[np.bool_]:
        malformed = np.zeros(len(self), np.bool_)
        malformed[[position for position, error in self.errors.items() if error.is_refusal]] = True
        return malformed

    @property
    def solutions(self) -> NDArray[np.object_] | None:
        """Each "none", "one", "many" or "unknown", or None for a row with an error."""
        if self.solved_cells is None:
            return None
        answers: NDArray[np.object_] = np.array(ANSWERS, object)[self.marks["solutions"]]
        return answers

    @cached_property
    def included(self) -> dict[str, list[Any]]:
        """For each name in `include`, and `unanswered`, every row's answer as plain JSON values."""
        rows: list[dict[str, Any]] = [from_json(text or "{}") for text in self.answers or ()]
        names = [*self.include, "unanswered"] if self.include else []
        return {name: [row.get(name) for row in rows] for name in names}

    @property
    def counts(self) -> Counts:
        return Counts.of(self.tally(), self.solved_cells is not None)

    def tally(self) -> Counter[str]:
        """The counts as one flat table."""
        tally = Counter("malformed" if e.is_refusal else "failed" for e in self.errors.values())
        valid = self.valid
        tally["valid"] = int(np.count_nonzero(valid))
        tally["invalid"] = len(self) - tally["valid"] - len(self.errors)
        tally["solved"] = int(np.count_nonzero(valid & self.marks["complete"]))
        if self.solved_cells is not None:
            answered = np.bincount(self.marks["solutions"]).tolist()
            tally.update({name: n for name, n in zip(ANSWERS, answered, strict=False) if name})
        return tally

    def problems(self) -> list[int]:
        """The positions of rows that have an error, a conflict, a mistake or no unique solution."""
        answers = self.marks["solutions"]
        found = ~self.valid | ((answers != NOT_ASKED) & (answers != ONE))
        if "mistakes" in self.include:
            found |= np.fromiter(map(bool, self.included["mistakes"]), np.bool_)
        positions: list[int] = found.nonzero()[0].tolist()
        return positions

    def to_arrow(self) -> "pyarrow.Table":
        """A row a board. It needs pyarrow."""
        from sudokuq.models.arrow import build_table  # pyarrow is optional, and slow to import.

        return build_table(
            indexes=self.places,
            refs=self.refs,
            lines=self.lines,
            marks=self.marks,
            valid=self.valid,
            conflicts=self.conflicts,
            solved_cells=self.solved_cells,
            errors=self.errors,
            included=self.included,
        )

    def __len__(self) -> int:
        return len(self.marks)

    def __iter__(self) -> Iterator[Row]:
        return self.rows(range(len(self)))

    @overload
    def __getitem__(self, position: int) -> Row: ...
    @overload
    def __getitem__(self, position: slice) -> list[Row]: ...
    def __getitem__(self, position: int | slice) -> Row | list[Row]:
        chosen = range(len(self))[position]
        return list(self.rows(chosen)) if isinstance(chosen, range) else next(self.rows([chosen]))

    def __repr__(self) -> str:
        return f"<Results of {len(self):,} boards: {self.counts}>"

    def rows(self, positions: Sequence[int]) -> Iterator[Row]:
        indexes, refs, errors, lines = self.places, self.refs, self.errors, self.lines
        for position, findings in zip(positions, self.findings(positions), strict=True):
            index, ref = int(indexes[position]), refs[position] if refs else None
            line = None if lines is None else lines.item(index)
            if position in errors:
                yield ErrorRow(index=index, ref=ref, line=line, error=errors[position])
            else:
                yield VerdictRow.of(findings, index=index, ref=ref, line=line)

    def findings(self, positions: Sequence[int] | None = None) -> Iterator[Findings]:
        positions = range(len(self)) if positions is None else positions
        for start in range(0, len(positions), _ROWS_AT_ONCE):
            some = positions[start : start + _ROWS_AT_ONCE]
            is_all = isinstance(some, range) and some == range(len(self))
            marks = self.marks if is_all else self.marks[np.fromiter(some, np.uint32, len(some))]
            firsts = stops = [0] * len(some)
            if len(self.conflicts.heads):
                (boards, first_cells), chosen = self._owners, np.array(some, np.uint32)
                firsts = boards.searchsorted(chosen).tolist()
                stops = boards.searchsorted(chosen, "right").tolist()
            rows = zip(some, marks.tolist(), firsts, stops, strict=True)
            for position, (size, complete, answer), first, stop in rows:
                conflicts, solution = [], None
                if first < stop:
                    conflicts = self._flat_conflicts(first, stop, first_cells.item(first))
                if answer == ONE and self.solved_cells is not None:
                    solution = self.solved_cells[position, : size * size].tobytes()
                answers = self.answers[position] if self.answers else ""
                yield size, complete, conflicts, ANSWERS[answer], solution, answers

    def _flat_conflicts(self, first: int, stop: int, first_cell: int) -> list[FlatConflict]:
        """Return conflicts `first` to `stop - 1` as tuples. Their cells start at `first_cell`."""
        heads, cells = self.conflicts
        conflicts: list[FlatConflict] = []
        for _, code, index, value, cell_count in heads[first:stop].tolist():
            conflicts.append(
                (
                    RULES_BY_CODE[code],
                    None if index == NONE else index,
                    None if value == NONE else value,
                    cells[first_cell : first_cell + cell_count].tolist(),
                )
            )
            first_cell += cell_count
        return conflicts

    @cached_property
    def _owners(self) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
        """For each conflict, its row and where its cells start."""
        heads = self.conflicts.heads
        return heads["board"].copy(), heads["cells"].cumsum(dtype=np.intp) - heads["cells"]


def _joined(parts: Sequence[range | NDArray[np.intp]]) -> range | NDArray[np.intp]:
    ranges = [part for part in parts if isinstance(part, range)]
    if len(ranges) == len(parts) and all(a.stop == b.start for a, b in pairwise(ranges)):
        return range(ranges[0].start, ranges[-1].stop)
    return np.concatenate([np.asarray(part, np.intp) for part in parts])
