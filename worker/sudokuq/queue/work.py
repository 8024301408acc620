"""What a pool process does with a parcel: claim it, judge it, finish it."""

import json
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from time import monotonic
from typing import Any

from pydantic_core import from_json

from sudokuq.errors import SudokuqError, Unavailable
from sudokuq.judge import judge_chunk, judge_jobs
from sudokuq.judge.stacks import ref_of
from sudokuq.models import ErrorInfo, Job
from sudokuq.models.table import Table
from sudokuq.models.verdict import Findings
from sudokuq.queue import callers
from sudokuq.queue.runtime import link, log, run, set_aside, settings
from sudokuq.store import tasks
from sudokuq.store.records import CORRUPT, read_status
from sudokuq.store.result_chunks import ResultChunk
from sudokuq.store.tasks import Parcel, Ticket

# After this long a task stores what it has and gives back the rest. So hard puzzles spread over
# all workers, show progress and can be cancelled, and single jobs get their turn.
_TIME_SLICE = 0.5


def work_through(tickets: Iterable[Ticket]) -> None:
    """Do these parcels, and any replies that ending their jobs leaves in hand."""
    todo = deque(tickets)
    while todo:
        ticket = todo.popleft()
        try:
            todo += _do(ticket)
        except Unavailable as error:
            log.warning("%s", error)
            give_back(ticket, None)
        except Exception as error:
            log.exception("parcel %s failed", ticket.parcel)
            give_back(ticket, f"it raised {type(error).__name__}")


def give_back(ticket: Ticket, reason: str | None) -> None:
    """With no `reason`, the cause was an outage, which uses up no attempt."""
    log.warning("giving back parcel %s: %s", ticket.parcel, reason or "an outage")
    with suppress(SudokuqError):  # Then its lease will run out.
        run(tasks.abandon(link, ticket, reason))


def _do(ticket: Ticket) -> list[Ticket]:
    started = monotonic()
    claimed = run(tasks.claim(link, ticket))
    if not claimed:
        return []
    parcel, work = claimed
    stop_at = monotonic() + _TIME_SLICE

    if parcel.kind == "jobs":
        texts = {work[i].decode(): work[i + 1] for i in range(0, len(work), 2)}
        outcomes = _judge_jobs(parcel, texts, stop_at)
        finish = tasks.finish_jobs(link, ticket, outcomes)
        what, job_ids = f"ended {len(outcomes)} of {len(texts)} jobs", list(outcomes)
    elif parcel.kind == "chunk":
        part = ResultChunk(parcel.start, _judge_rows(parcel, work[0], work[1], stop_at))
        finish = tasks.finish_chunk(link, ticket, part)
        what, job_ids = f"judged rows {part.first} to {part.stop - 1}", [parcel.batch]
    else:
        what, job_ids = _reply(parcel), [parcel.job]
        finish = tasks.finish_reply(link, ticket)

    in_hand = run(finish)
    if in_hand is None:
        what = "discarded work that was cancelled or done elsewhere"
    log.info("%s in %.1f ms", what, 1000 * (monotonic() - started), extra={"job_ids": job_ids})
    return in_hand or []


def _out_of_attempts(parcel: Parcel) -> ErrorInfo | None:
    """Only work that failed alone has failures, so this is about one job or one board."""
    if parcel.failures < settings.max_attempts:
        return None
    message = f"gave up after {parcel.failures} attempts: {parcel.reason}"
    log.error("%s", message)
    return ErrorInfo(code="too_many_attempts", message=message)


def _judge_jobs(
    parcel: Parcel, texts: dict[str, bytes], stop_at: float
) -> dict[str, Findings | ErrorInfo]:
    if error := _out_of_attempts(parcel):
        return dict.fromkeys(texts, error)
    outcomes: dict[str, Findings | ErrorInfo] = {}
    jobs = {}
    for job_id, text in texts.items():
        try:
            jobs[job_id] = _stored_job(text)
        except (ValueError, TypeError):
            set_aside(f"the record of job {job_id} is corrupt", text)
            outcomes[job_id] = CORRUPT
    budgets = [settings.budget_for(job.budget) for job in jobs.values()]
    for job_id, findings in zip(jobs, judge_jobs(list(jobs.values()), budgets), strict=True):
        outcomes[job_id] = findings
        if monotonic() > stop_at:
            break
    return outcomes


def _judge_rows(parcel: Parcel, fields: bytes, chunk: bytes, stop_at: float) -> Table:
    rows = parcel.stop - parcel.start
    try:
        # Unlike Pydantic's parser, this one reads any depth that a producer can have written.
        items = json.loads(chunk)
        items = items[parcel.start - parcel.chunk : parcel.stop - parcel.chunk]
        if len(items) != rows:
            raise ValueError("the chunk is too short")
        batch = Job.parse({**from_json(fields), "boards": items})
    except (ValueError, TypeError, LookupError):
        set_aside(f"a chunk of job {parcel.batch} is corrupt", fields + b"\n" + chunk)
        return Table.of_error(CORRUPT, [None] * rows)
    if error := _out_of_attempts(parcel):
        return Table.of_error(error, [ref_of(item) for item in items])
    return judge_chunk(batch, items, settings.budget_for(batch.budget), stop_at)


def _reply(parcel: Parcel) -> str:
    if error := _out_of_attempts(parcel):
        set_aside(f"no reply for job {parcel.job}: {error.message}", parcel.caller.encode())
        return "dropped a reply to a Celery caller"
    callers.reply(parcel.caller, read_status(parcel.job, parcel.record))
    return "replied to a Celery caller"


def _stored_job(text: bytes) -> Job:
    """Validate again: the producer may have been another release, or no release at all."""
    fields: Any = from_json(text)
    return Job.parse({**fields, "boards": None})
