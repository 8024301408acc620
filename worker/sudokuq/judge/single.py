"""Judge jobs of one board each."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from sudokuq.core.check import find_clashes
from sudokuq.core.solutions import DEFAULT_BUDGET
from sudokuq.core.vector import find_invalid
from sudokuq.errors import MalformedJob
from sudokuq.judge.counting import count_each
from sudokuq.models.job import Case, JobLike, parse_job
from sudokuq.models.verdict import Findings, Verdict

_FEWEST_FOR_NUMPY = 16


def validate(job: JobLike, **fields: Any) -> Verdict:
    """Judge a board, a job's fields or a Job in this process, with no Redis.

    Keywords set further fields: `validate(board, check="solutions")`. Raises MalformedJob.
    """
    parsed = parse_job(job, **fields)
    if parsed.boards is not None:
        raise MalformedJob("validate takes one board: call it on each, or submit them", "/boards")
    budget = (parsed.budget or DEFAULT_BUDGET) if parsed.check == "solutions" else None
    (findings,) = judge_cases([(parsed.case, budget)])
    return findings.verdict()


def judge_cases(cases: Sequence[tuple[Case, int | None]]) -> Iterator[Findings]:
    """Judge lazily and in order. Those that come with a budget have their solutions counted."""
    counts = count_each(
        [(case.rules, case.givens or case.board, budget) for case, budget in cases if budget]
    )
    suspects = _suspects([case for case, _ in cases])
    for ((board, givens, rules, _), budget), is_suspect in zip(cases, suspects, strict=True):
        clashes = find_clashes(rules, board, givens) if is_suspect or givens else []
        yield Findings(rules.size, 0 not in board, clashes, next(counts) if budget else None)


def _suspects(cases: Sequence[Case]) -> list[bool]:
    """Which boards may break a rule. Many under the same rules are cleared in one pass."""
    if len(cases) < _FEWEST_FOR_NUMPY or any(case.rules is not cases[0].rules for case in cases):
        return [True] * len(cases)
    boards = np.frombuffer(b"".join([case.board for case in cases]), np.uint8)
    suspects: list[bool] = find_invalid(cases[0].rules, boards.reshape(len(cases), -1)).tolist()
    return suspects
