"""The Results class, which holds the verdicts on many boards in NumPy arrays.

Making a Python object for each board would cost more than judging it, so a row object is made only
when a caller reads that row.
"""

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
from sudokuq.core.rules import RULE_CODES, RULES_BY_CODE
from sudokuq.core.solutions import ANSWERS, NOT_ASKED, ONE
from sudokuq.models.answers import Include, share_of_score
from sudokuq.models.status import Counts
from sudokuq.models.verdict import ErrorInfo, ErrorRow, Findings, FlatConflict, Row, VerdictRow

if TYPE_CHECKING:
    import pyarrow

# The fixed-size part of one board's result. `size` is the board's side, or 0 if the row has an
# error. `solutions` is an index into ANSWERS. Results are stored in this layout.
ROW_HEAD = np.dtype([("size", "u1"), ("complete", "?"), ("solutions", "u1")])
_ROWS_PER_STEP = 4_000  # How many rows are converted from NumPy to Python values at a time.


@dataclass(frozen=True, eq=False, repr=False)
class Results(Sequence[Row]):
    """The results of many boards: a sequence of rows, and arrays with an entry for each row.

    A row's *position* is where it is in this sequence. Its *index* is where its board was in the
    batch, which differs if these are only some of the batch's rows.
    """

    # Every field is looked up by position, except `include` and `lines`.
    row_heads: NDArray[Any]  # A ROW_HEAD record for each row.
    conflicts: Conflicts = NO_CONFLICTS
    refs: Sequence[str | None] | None = None
    errors: Mapping[int, ErrorInfo] = field(default_factory=dict)
    # Each board's unique solution, padded with zeros. None unless solutions were counted.
    solved_cells: Cells | None = None
    # Each row's index. None if the indexes are the same as the positions.
    indexes: range | NDArray[np.intp] | None = None
    # The names of the extra answers that the job asked for, and each row's answers as JSON.
    include: Sequence[Include] = ()
    answers: list[str] | None = None
    # The job's `lines`, which cover the whole batch and are looked up by index.
    lines: NDArray[np.int64] | None = None

    @classmethod
    def of_error(cls, error: ErrorInfo, refs: Sequence[str | None]) -> Self:
        """Return results with a row for each of `refs`, all with the same error."""
        errors = dict.fromkeys(range(len(refs)), error)
        return cls(np.zeros(len(refs), ROW_HEAD), NO_CONFLICTS, refs, errors)

    @classmethod
    def empty(cls, has_solutions: bool) -> Self:
        solved_cells = np.zeros((0, 0), np.uint8) if has_solutions else None
        return cls(np.zeros(0, ROW_HEAD), solved_cells=solved_cells)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Concatenate one or more Results. Each row keeps its index."""
        if len(parts) == 1:
            return parts[0]
        # Copied as bytes, which is faster: NumPy copies records one field at a time.
        row_heads = np.concatenate([part.row_heads.view(np.uint8) for part in parts]).view(ROW_HEAD)
        starts = [*accumulate(map(len, parts[:-1]), initial=0)]
        conflicts = Conflicts.join([part.conflicts for part in parts], starts)
        widths = [part.solved_cells.shape[1] for part in parts if part.solved_cells is not None]
        solved = np.zeros((len(row_heads), max(widths)), np.uint8) if widths else None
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
        indexes = _join_indexes([part.batch_indexes for part in parts])
        lines = parts[0].lines  # Every part has the lines of the whole batch.
        return cls(row_heads, conflicts, refs, errors, solved, indexes, include, answers, lines)

    def starting_at(self, index: int) -> Self:
        """Return the same rows, with consecutive indexes that start at `index`."""
        if not index and self.indexes is None:
            return self
        return replace(self, indexes=range(index, index + len(self)))

    def head(self, rows: int) -> Self:
        """Return the first `rows` rows."""
        return type(self)(
            self.row_heads[:rows],
            self.conflicts.before(rows),
            self.refs and self.refs[:rows],
            {position: error for position, error in self.errors.items() if position < rows},
            None if self.solved_cells is None else self.solved_cells[:rows],
            self.batch_indexes[:rows],
            self.include,
            self.answers and self.answers[:rows],
            self.lines,
        )

    @property
    def batch_indexes(self) -> range | NDArray[np.intp]:
        """Each row's index in its batch. The indexes of a cancelled batch may have gaps."""
        return range(len(self)) if self.indexes is None else self.indexes

    @property
    def valid(self) -> NDArray[np.bool_]:
        """For each row, whether it has no conflict and no error. A valid board may have blanks."""
        valid: NDArray[np.bool_] = self.row_heads["size"] > 0
        valid[self.conflicts.heads["board"]] = False
        return valid

    @property
    def complete(self) -> NDArray[np.bool_]:
        """For each row, whether its board has no blank."""
        return np.array(self.row_heads["complete"])

    @property
    def solved(self) -> NDArray[np.bool_]:
        """For each row, whether its board is both valid and complete."""
        return self.valid & self.complete

    @property
    def malformed(self) -> NDArray[np.bool_]:
        """For each row, whether it has an error that its input caused."""
        malformed = np.zeros(len(self), np.bool_)
        malformed[[position for position, error in self.errors.items() if error.is_refusal]] = True
        return malformed

    @property
    def solutions(self) -> NDArray[np.object_] | None:
        """For each row, "none", "one", "many" or "unknown", or None if the row has an error.

        The whole property is None if solutions were not counted.
        """
        if self.solved_cells is None:
            return None
        answers: NDArray[np.object_] = np.array(ANSWERS, object)[self.row_heads["solutions"]]
        return answers

    @property
    def score(self) -> NDArray[np.float64] | None:
        """For each row, the share of its puzzle's blanks that are right, from 0 to 1.

        It is 0 for a malformed row or a changed given, and otherwise NaN where the answer `score`
        is null. The whole property is None if that answer was not included.
        """
        if "score" not in self.include:
            return None
        shares = np.array([*map(share_of_score, self.included["score"])], np.float64)
        heads = self.conflicts.heads
        shares[heads["board"][heads["rule"] == RULE_CODES["given"]]] = 0
        shares[self.malformed] = 0
        return shares

    @cached_property
    def included(self) -> dict[str, list[Any]]:
        """The extra answers by name, each as a list with a plain JSON value for every row.

        The names are those in `include`, and `unanswered`.
        """
        rows: list[dict[str, Any]] = [from_json(text or "{}") for text in self.answers or ()]
        names = [*self.include, "unanswered"] if self.include else []
        return {name: [row.get(name) for row in rows] for name in names}

    @property
    def counts(self) -> Counts:
        return Counts.of(self.tally(), self.solved_cells is not None)

    def tally(self) -> Counter[str]:
        """Return the numbers of `counts` in one flat Counter, which can be added to another."""
        tally = Counter("malformed" if e.is_refusal else "failed" for e in self.errors.values())
        valid = self.valid
        tally["valid"] = int(np.count_nonzero(valid))
        tally["invalid"] = len(self) - tally["valid"] - len(self.errors)
        tally["solved"] = int(np.count_nonzero(valid & self.row_heads["complete"]))
        if self.solved_cells is not None:
            answered = np.bincount(self.row_heads["solutions"]).tolist()
            tally.update({name: n for name, n in zip(ANSWERS, answered, strict=False) if name})
        return tally

    def problems(self) -> list[int]:
        """Return the positions of the rows that need attention.

        Those have an error, a conflict, a wrong entry or wrong pencil marks, or were counted and
        lack a unique solution.
        """
        answers = self.row_heads["solutions"]
        found = ~self.valid | ((answers != NOT_ASKED) & (answers != ONE))
        for name in {"mistakes", "wrong_marks"}.intersection(self.include):
            found |= np.fromiter(map(bool, self.included[name]), np.bool_)
        if "score" in self.include:
            scores = self.included["score"]
            found |= np.fromiter((bool(each and each["wrong"]) for each in scores), np.bool_)
        positions: list[int] = found.nonzero()[0].tolist()
        return positions

    def to_arrow(self) -> "pyarrow.Table":
        """Return an Arrow table with a row for each board. This needs pyarrow."""
        from sudokuq.models.arrow import build_table  # pyarrow is optional, and slow to import.

        return build_table(
            indexes=self.batch_indexes,
            refs=self.refs,
            lines=self.lines,
            row_heads=self.row_heads,
            valid=self.valid,
            conflicts=self.conflicts,
            solved_cells=self.solved_cells,
            errors=self.errors,
            included=self.included,
        )

    def __len__(self) -> int:
        return len(self.row_heads)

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

    @property
    def variable_bytes(self) -> int:
        """The size of the conflicts and extra answers, which can be far larger than the boards."""
        return sum(array.nbytes for array in self.conflicts) + sum(map(len, self.answers or ()))

    def rows(self, positions: Sequence[int]) -> Iterator[Row]:
        """Yield the row object for each of `positions`."""
        indexes, refs, errors, lines = self.batch_indexes, self.refs, self.errors, self.lines
        for position, findings in zip(positions, self.findings(positions), strict=True):
            index, ref = int(indexes[position]), refs[position] if refs else None
            line = None if lines is None else lines.item(index)
            if position in errors:
                yield ErrorRow(index=index, ref=ref, line=line, error=errors[position])
            else:
                yield VerdictRow.of(findings, index=index, ref=ref, line=line)

    def findings(self, positions: Sequence[int] | None = None) -> Iterator[Findings]:
        """Yield the verdicts at `positions`, or all of them, as plain Findings tuples."""
        positions = range(len(self)) if positions is None else positions
        for start in range(0, len(positions), _ROWS_PER_STEP):
            step_positions = positions[start : start + _ROWS_PER_STEP]
            is_all = isinstance(step_positions, range) and step_positions == range(len(self))
            if is_all:
                row_heads = self.row_heads
            else:
                row_heads = self.row_heads[
                    np.fromiter(step_positions, np.uint32, len(step_positions))
                ]
            # A row's conflicts are those from its entry of `firsts` up to its entry of `stops`.
            firsts = stops = [0] * len(step_positions)
            if len(self.conflicts.heads):
                boards, first_cells = self._conflict_lookup
                chosen = np.array(step_positions, np.uint32)
                firsts = boards.searchsorted(chosen).tolist()
                stops = boards.searchsorted(chosen, "right").tolist()
            rows = zip(step_positions, row_heads.tolist(), firsts, stops, strict=True)
            for position, (size, complete, solutions_code), first, stop in rows:
                conflicts, solution = [], None
                if first < stop:
                    conflicts = self._flat_conflicts(first, stop, first_cells.item(first))
                if solutions_code == ONE and self.solved_cells is not None:
                    solution = self.solved_cells[position, : size * size].tobytes()
                answers = self.answers[position] if self.answers else ""
                yield size, complete, conflicts, ANSWERS[solutions_code], solution, answers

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
    def _conflict_lookup(self) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
        """For each conflict, the position of its row and the offset of its first cell."""
        heads = self.conflicts.heads
        return heads["board"].copy(), heads["cells"].cumsum(dtype=np.intp) - heads["cells"]


def _join_indexes(parts: Sequence[range | NDArray[np.intp]]) -> range | NDArray[np.intp]:
    """Concatenate lists of indexes. Ranges that follow on from each other stay a range."""
    ranges = [part for part in parts if isinstance(part, range)]
    if len(ranges) == len(parts) and all(a.stop == b.start for a, b in pairwise(ranges)):
        return range(ranges[0].start, ranges[-1].stop)
    return np.concatenate([np.asarray(part, np.intp) for part in parts])
