"""Judge jobs of one board each."""

from collections.abc import Iterator, Sequence
from typing import Any

from sudokuq.core.check import find_clashes
from sudokuq.core.solutions import DEFAULT_BUDGET
from sudokuq.errors import MalformedJob
from sudokuq.judge.counting import count_each
from sudokuq.models.job import Job, JobLike, parse_job
from sudokuq.models.verdict import Findings, Verdict


def validate(job: JobLike, **fields: Any) -> Verdict:
    """Judge a board, a job's fields or a Job in this process, with no Redis.

    Keywords set further fields: `validate(board, check="solutions")`. Raises MalformedJob.
    """
    parsed = parse_job(job, **fields)
    if parsed.boards is not None:
        raise MalformedJob("validate takes one board: call it on each, or submit them", "/boards")
    (findings,) = judge_jobs([parsed], [parsed.budget or DEFAULT_BUDGET])
    return findings.verdict()


def judge_jobs(jobs: Sequence[Job], budgets: Sequence[int]) -> Iterator[Findings]:
    """Judge lazily and in order. Jobs that count solutions share the solver's passes."""
    counts = count_each(
        [
            (job.case.rules, job.case.givens or job.case.board, budget)
            for job, budget in zip(jobs, budgets, strict=True)
            if job.check == "solutions"
        ]
    )
    for job in jobs:
        board, givens, rules, _ = job.case
        counted = next(counts) if job.check == "solutions" else None
        yield Findings(rules.size, 0 not in board, find_clashes(rules, board, givens), counted)
