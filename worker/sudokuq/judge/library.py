"""The public functions `validate` and `validate_many`, which judge in process, without Redis."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any, Literal

from sudokuq.core.kernels import compile_from_now_on, has_numba
from sudokuq.core.solutions import DEFAULT_BUDGET
from sudokuq.errors import MalformedJob
from sudokuq.judge.engine import judge, judge_parsed
from sudokuq.judge.parsing import ParsedItems, stack_cases
from sudokuq.models import Job, JobLike, Results, Verdict, parse_job
from sudokuq.models.columns import as_column, as_puzzles, check_lengths

# A solved 9×9 board, for `warm_up`.
_SOLVED = [(3 * row + row // 3 + column) % 9 + 1 for row in range(9) for column in range(9)]


def validate(job: JobLike, **fields: Any) -> Verdict:
    """Judge one board and return its verdict. `job` is a board, a dict of job fields, or a Job.

    Keywords set further fields: `validate(board, check="solutions")`. Raises MalformedJob if the
    input cannot be read.
    """
    parsed = parse_job(job, **fields)
    if parsed.boards is not None:
        raise MalformedJob("validate takes one board: for many, use validate_many", "/boards")
    one_item = ParsedItems(
        1, stack_cases({0: parsed.case}), lambda _: parsed.as_single_job(parsed.board)
    )
    return Verdict.of(*judge_parsed(one_item, _budget(parsed), parsed.include).findings())


def validate_many(
    boards: Iterable[Any], puzzles: Iterable[Any] | None = None, **fields: Any
) -> Results:
    """Judge any number of boards: a list, a NumPy or Arrow array, or a pandas or Polars Series.

    `puzzles` has the givens of each board. Keywords set the fields of a batch. A malformed board
    becomes a row with an error. Any other bad input raises MalformedJob.
    """
    items = as_column(boards, "boards")
    givens = None if puzzles is None else as_puzzles(puzzles)
    check_lengths(items, givens)
    # Placeholders stand in for the boards, so that only the shared fields are validated here.
    batch = parse_job({"boards": [None], "puzzles": None if givens is None else [None]}, **fields)
    return judge(batch, items, givens, _budget(batch))


def warm_up(waits_for: Literal["cache", "compiler"] = "compiler") -> bool:
    """Load everything that judging needs, and return whether Numba is available."""
    import_module("sudokuq.core.solver.sat")
    compile_from_now_on(waits_for)
    # These two calls reach every kernel, with every array type that it is compiled for.
    validate_many(["1" * 81, "1" * 256] * 16, check="solutions")
    validate([0, *_SOLVED[1:]], include=["canonical", "difficulty", "hint"])
    return has_numba()


def _budget(job: Job) -> int | None:
    """Return the solver's budget for a job, or None if the job does not count solutions."""
    return (job.budget or DEFAULT_BUDGET) if job.check == "solutions" else None
