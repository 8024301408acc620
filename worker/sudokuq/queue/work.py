"""What a pool process does with a message: claim a task, judge it, finish it."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import groupby
from operator import itemgetter
from time import monotonic
from typing import Any

from pydantic_core import from_json

from sudokuq import tracing
from sudokuq.errors import MalformedJob, SudokuqError, Unavailable
from sudokuq.judge import judge
from sudokuq.judge.parsing import ref_of
from sudokuq.logs import about
from sudokuq.models import ErrorInfo, Job, Results
from sudokuq.models.columns import Column
from sudokuq.models.job import parse_shared
from sudokuq.queue import callers
from sudokuq.queue.envelopes import Delivery
from sudokuq.queue.runtime import link, log, run, set_aside, settings
from sudokuq.queue.watchdog import Pulse
from sudokuq.store import chunks, coordinator, jobs, tasks
from sudokuq.store.migration import without_oversize_items
from sudokuq.store.records import CORRUPT, pack_ending, read_open_record, read_status
from sudokuq.store.tasks import Claimed, Finished, Task

# With results this large a task gives back the rest, so that no script holds Redis for long.
_RESULT_BYTES = 2**20
# Claiming again costs less than a message does. But the time limit is for the whole message, so a
# task is started only this early in it.
_CLAIM_WITHIN = 0.05
_PLAIN = parse_shared({})

_NOT_STORED = {
    "stale": "discarded work that was cancelled or done elsewhere",
    "stalled": "waiting for memory: Redis has no room for these results, found",
}


def work(delivery: Delivery, started: float) -> None:
    """Do the next task in fair order, and more while they are quick."""
    token, message_from, queues = delivery
    turns, claimed = coordinator.Turns(), None
    try:
        while queues and (message_from or monotonic() < started + _CLAIM_WITHIN):
            if not (claimed := run(tasks.claim(link, token, queues, message_from, turns))):
                break
            with _spans(claimed):
                _, more_are_waiting, report = _do(claimed)
            if report:
                turns.note(report, more_are_waiting)
            elif not more_are_waiting:
                break
            message_from = claimed = None
        run(turns.end(link))
    except Unavailable as error:
        log.warning("%s", error, extra=claimed and _about(claimed))
        give_back(token, None)
    except Exception as error:
        log.exception("a task failed", extra=claimed and _about(claimed))
        give_back(token, f"it raised {type(error).__name__}")


def give_back(token: str, reason: str | None) -> bool:
    """Returns whether the token held a task. With no `reason`, an outage uses up no attempt."""
    with suppress(SudokuqError):  # Then its lease will run out.
        return run(tasks.abandon(link, token, reason))
    return False


def _about(claimed: Claimed) -> dict[str, object]:
    return about(claimed.task.tenant, claimed.records or [claimed.task.job])


def _spans(claimed: Claimed) -> AbstractContextManager[None]:
    if not tracing.is_on():
        return nullcontext()
    job_ids = defaultdict(list)
    for job_id, text in claimed.records.items():
        if isinstance(traceparent := read_open_record(text).get("traceparent"), str):
            job_ids[traceparent].append(job_id)
    return tracing.spans(claimed.task.tenant, job_ids)


def _do(claimed: Claimed) -> Finished:
    task, records = claimed
    if task.kind == "jobs":
        endings = _judge_jobs(task, records)
        finish = tasks.finish_jobs(link, claimed, endings)
        what, job_ids = f"ended {len(endings)} of {len(records)} jobs", list(endings)
    elif task.kind == "rows":
        ((job_id, record),) = records.items()
        results = _judge_rows(task, job_id, record)
        finish = tasks.finish_rows(link, task, results)
        what, job_ids = f"judged rows {task.start} to {task.start + len(results) - 1}", [job_id]
    else:
        what, job_ids = _reply(task), [task.job]
        finish = tasks.finish_reply(link, task)

    finished = run(finish)
    log.info(
        "%s in %.1f ms",
        _NOT_STORED.get(finished.outcome, what),
        1000 * (monotonic() - task.started),
        extra=about(task.tenant, job_ids),
    )
    return finished


def _out_of_attempts(task: Task, *job_ids: str) -> ErrorInfo | None:
    """Only work that failed alone has failures, so this is about one job or one board."""
    if task.failures < settings.max_attempts:
        return None
    message = f"gave up after {task.failures} attempts: {task.reason}"
    log.error("%s", message, extra=about(task.tenant, job_ids))
    return ErrorInfo(code="too_many_attempts", message=message)


def _set_aside(task: Task, job_id: str, reason: str, content: bytes) -> None:
    set_aside(reason, content, about(task.tenant, [job_id]))


def _judge_jobs(task: Task, texts: Mapping[str, bytes]) -> dict[str, bytes]:
    """Those that ask for the same are judged together, as the items of a batch.

    All is validated again: the producer may be another release, or none.
    """
    records = {job_id: read_open_record(text) for job_id, text in texts.items()}
    if error := _out_of_attempts(task, *records):
        return {job_id: pack_ending(record, error) for job_id, record in records.items()}
    endings, pulse, room = {}, Pulse(task), _RESULT_BYTES
    stored = [(job_id, *_as_item(record)) for job_id, record in records.items()]
    for shared, run_of_jobs in groupby(stored, itemgetter(1)):
        job_ids, _, items = zip(*run_of_jobs, strict=True)
        try:
            batch = parse_shared(shared) if shared else _PLAIN
            results = _judge(batch, items, pulse, room)
        except MalformedJob:
            results = Results.of_error(CORRUPT, [None] * len(items))
        for position, findings in enumerate(results.findings()):
            job_id, is_corrupt = job_ids[position], position in results.errors
            if is_corrupt:
                _set_aside(task, job_id, f"the record of job {job_id} is corrupt", texts[job_id])
            endings[job_id] = pack_ending(records[job_id], CORRUPT if is_corrupt else findings)
            if (room := room - len(endings[job_id])) < 0:
                return endings
        if pulse():
            break
    return endings


def _as_item(record: Mapping[str, Any]) -> tuple[dict[str, Any], object]:
    """The fields that a job shares with a batch, and the rest of it. None if it is corrupt."""
    try:
        fields = dict(from_json(record["job"], cache_strings="keys"))
    except (ValueError, TypeError, LookupError):
        return {}, None
    if len(fields) == 1:
        return {}, fields.get("board")
    return fields, {name: fields.pop(name, None) for name in ("board", "puzzle")}


def _judge_rows(task: Task, job_id: str, record: bytes) -> Results:
    rows, error = task.stop - task.start, _out_of_attempts(task, job_id)
    if error and task.failures > settings.max_attempts:  # Even looking for its ref was fatal.
        return Results.of_error(error, [None] * rows)
    chunk = run(tasks.read_chunk(link, task, job_id))
    if chunk is None:  # If the batch has just ended, these rows are never stored.
        return Results.of_error(CORRUPT, [None] * rows)
    try:
        batch = parse_shared(from_json(read_open_record(record)["job"]))
        items = chunks.read(without_oversize_items(chunk), batch.symbols)
        items = items[task.start - task.chunk : task.stop - task.chunk]
        if len(items) != rows:
            raise ValueError("the chunk is too short")
    except (ValueError, TypeError, LookupError):
        _set_aside(
            task, job_id, f"a chunk of job {job_id} is corrupt", record + b"\n" + chunk[:4096]
        )
        return Results.of_error(CORRUPT, [None] * rows)
    if error:
        return Results.of_error(error, [ref_of(item) for item in items])
    return _judge(batch, items, Pulse(task), 4 * _RESULT_BYTES)  # They pack to a quarter, or less.


def _judge(batch: Job, items: Column, pulse: Pulse, most_bytes: int) -> Results:
    budget = settings.budget_for(batch.check, batch.budget)
    return judge(batch, items, None, budget, pulse, most_bytes)


def _reply(task: Task) -> str:
    if error := _out_of_attempts(task, task.job):
        _set_aside(
            task, task.job, f"no reply for job {task.job}: {error.message}", task.caller.encode()
        )
        return "dropped a reply to a Celery caller"
    status = read_status(task.job, task.record)
    if settings.replicas:  # Reading waits for them, so that the caller is told no other ending.
        status = run(jobs.read(link, [task.job]))[0] or status
    if not status.ended:
        return "dropped a reply that a failover had taken back"
    callers.reply(task.caller, status)
    return "replied to a Celery caller"
