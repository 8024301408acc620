"""What a pool process does with a message: claim a task, judge it, finish it."""

from collections.abc import Mapping
from contextlib import suppress
from time import monotonic
from typing import Any

from pydantic_core import from_json

from sudokuq.errors import SudokuqError, Unavailable
from sudokuq.judge import judge_cases, judge_chunk
from sudokuq.judge.stacks import ref_of
from sudokuq.models import ErrorInfo, Job
from sudokuq.models.job import Case
from sudokuq.models.table import Table
from sudokuq.queue import callers
from sudokuq.queue.envelopes import Delivery
from sudokuq.queue.runtime import link, log, run, set_aside, settings
from sudokuq.store import chunks, hub, jobs, tasks
from sudokuq.store.format1 import without_oversize_items
from sudokuq.store.records import CORRUPT, pack_ending, read_open_record, read_status
from sudokuq.store.result_chunks import ResultChunk
from sudokuq.store.tasks import Claimed, Finished, Task

# After this long, or with results this large, a task stores what it has and gives back the rest.
# So hard puzzles spread over all workers, show progress and can be cancelled, others get their
# turn, and no script holds Redis for long.
_TIME_SLICE = 0.5
_RESULT_BYTES = 2**20
# Claiming again costs less than a message does. But the time limit is for the whole message, so a
# task is started only this early in it.
_CLAIM_WITHIN = 0.05

_NOT_STORED = {
    "stale": "discarded work that was cancelled or done elsewhere",
    "stalled": "waiting for memory: Redis has no room for these results, found",
}


def work(delivery: Delivery, started: float) -> None:
    """Do the next task in fair order, and more while they are quick."""
    token, message_from, queues = delivery
    turns = hub.Turns()
    try:
        while queues and (message_from or monotonic() < started + _CLAIM_WITHIN):
            if not (claimed := run(tasks.claim(link, token, queues, message_from, turns))):
                break
            _, more_are_waiting, report = _do(claimed)
            if report:
                turns.note(report, more_are_waiting)
            elif not more_are_waiting:
                break
            message_from = None
        run(turns.end(link))
    except Unavailable as error:
        log.warning("%s", error)
        give_back(token, None)
    except Exception as error:
        log.exception("a task failed")
        give_back(token, f"it raised {type(error).__name__}")


def give_back(token: str, reason: str | None) -> bool:
    """Returns whether the token held a task. With no `reason`, an outage uses up no attempt."""
    log.warning("giving back a task: %s", reason or "an outage")
    with suppress(SudokuqError):  # Then its lease will run out.
        return run(tasks.abandon(link, token, reason))
    return False


def _do(claimed: Claimed) -> Finished:
    task, records = claimed
    stop_at = task.started + _TIME_SLICE
    if task.kind == "jobs":
        endings = _judge_jobs(task, records, stop_at)
        finish = tasks.finish_jobs(link, claimed, endings)
        what, job_ids = f"ended {len(endings)} of {len(records)} jobs", list(endings)
    elif task.kind == "rows":
        ((job_id, record),) = records.items()
        results = ResultChunk(task.start, _judge_rows(task, job_id, record, stop_at))
        finish = tasks.finish_rows(link, task, results)
        what, job_ids = f"judged rows {results.first} to {results.stop - 1}", [job_id]
    else:
        what, job_ids = _reply(task), [task.job]
        finish = tasks.finish_reply(link, task)

    finished = run(finish)
    log.info(
        "%s in %.1f ms",
        _NOT_STORED.get(finished.outcome, what),
        1000 * (monotonic() - task.started),
        extra={"job_ids": job_ids, "tenant": task.tenant},
    )
    return finished


def _out_of_attempts(task: Task) -> ErrorInfo | None:
    """Only work that failed alone has failures, so this is about one job or one board."""
    if task.failures < settings.max_attempts:
        return None
    message = f"gave up after {task.failures} attempts: {task.reason}"
    log.error("%s", message)
    return ErrorInfo(code="too_many_attempts", message=message)


def _judge_jobs(task: Task, texts: Mapping[str, bytes], stop_at: float) -> dict[str, bytes]:
    records = {job_id: read_open_record(text) for job_id, text in texts.items()}
    if error := _out_of_attempts(task):
        return {job_id: pack_ending(record, error) for job_id, record in records.items()}
    endings, cases = {}, {}
    for job_id, record in records.items():
        try:
            cases[job_id] = _stored_case(record)
        except (ValueError, TypeError, LookupError):
            set_aside(f"the record of job {job_id} is corrupt", texts[job_id])
            endings[job_id] = pack_ending(record, CORRUPT)
    size = 0
    for job_id, findings in zip(cases, judge_cases(list(cases.values())), strict=True):
        endings[job_id] = pack_ending(records[job_id], findings)
        size += len(endings[job_id])
        if size > _RESULT_BYTES or monotonic() > stop_at:
            break
    return endings


def _judge_rows(task: Task, job_id: str, record: bytes, stop_at: float) -> Table:
    rows, error = task.stop - task.start, _out_of_attempts(task)
    if error and task.failures > settings.max_attempts:  # Even looking for its ref was fatal.
        return Table.of_error(error, [None] * rows)
    chunk = run(tasks.read_chunk(link, task, job_id))
    if chunk is None:  # If the batch has just ended, these rows are never stored.
        return Table.of_error(CORRUPT, [None] * rows)
    try:
        items = chunks.parse(without_oversize_items(chunk))
        items = items[task.start - task.chunk : task.stop - task.chunk]
        if len(items) != rows:
            raise ValueError("the chunk is too short")
        batch = Job.parse({**from_json(read_open_record(record)["job"]), "boards": items})
    except (ValueError, TypeError, LookupError):
        set_aside(f"a chunk of job {job_id} is corrupt", record + b"\n" + chunk[:4096])
        return Table.of_error(CORRUPT, [None] * rows)
    if error:
        return Table.of_error(error, [ref_of(item) for item in items])
    # Conflicts pack to a quarter of their size, or less.
    return judge_chunk(batch, items, settings.budget_for(batch.budget), stop_at, 4 * _RESULT_BYTES)


def _reply(task: Task) -> str:
    if error := _out_of_attempts(task):
        set_aside(f"no reply for job {task.job}: {error.message}", task.caller.encode())
        return "dropped a reply to a Celery caller"
    status = read_status(task.job, task.record)
    if settings.replicas:  # Reading waits for them, so that the caller is told no other ending.
        status = run(jobs.read(link, [task.job]))[0] or status
    if not status.ended:
        return "dropped a reply that a failover had taken back"
    callers.reply(task.caller, status)
    return "replied to a Celery caller"


def _stored_case(record: Mapping[str, Any]) -> tuple[Case, int | None]:
    """The board and its budget. Validate again: the producer may be another release, or none."""
    fields = from_json(record["job"], cache_strings="keys")
    if len(fields) == 1:  # Just a board, which needs no model around it.
        return Case.parse(fields["board"], None, None, None), None
    job = Job.parse({**fields, "boards": None})
    return job.case, settings.budget_for(job.budget) if job.check == "solutions" else None
