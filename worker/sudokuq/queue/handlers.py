"""Do the work of each kind of task: judge single jobs, judge a batch's rows, or send a reply."""

from collections.abc import Mapping
from itertools import groupby
from operator import itemgetter
from typing import Any

from pydantic_core import from_json

from sudokuq.errors import MalformedJob
from sudokuq.judge import judge
from sudokuq.judge.parsing import ref_of
from sudokuq.logs import log_context
from sudokuq.models import ErrorInfo, Job, Results
from sudokuq.models.columns import Column
from sudokuq.models.job import parse_shared
from sudokuq.queue import callers
from sudokuq.queue.progress import Progress
from sudokuq.queue.runtime import add_dead_letter, link, log, run, settings
from sudokuq.store import chunks, jobs, tasks
from sudokuq.store.migration import without_oversize_items
from sudokuq.store.records import (
    CORRUPT,
    PackedOutcome,
    pack_outcome,
    read_open_record,
    read_status,
    unpacked_size,
)
from sudokuq.store.tasks import Task

# A task stops once its results are this large before packing, so that neither packing nor storing
# them takes long.
_MAX_RESULT_BYTES = 2**20
_DEFAULT_OPTIONS = parse_shared({})


def judge_jobs(
    task: Task, texts: Mapping[str, bytes], progress: Progress
) -> dict[str, PackedOutcome]:
    """Judge single jobs, and return the packed outcomes of as many as there was time for.

    Neighbouring jobs with the same options are judged together, like the items of a batch. Each is
    validated again, since nothing guarantees what wrote its record.
    """
    records = {job_id: read_open_record(text) for job_id, text in texts.items()}
    if error := _out_of_attempts(task, *records):
        return {job_id: pack_outcome(record, error) for job_id, record in records.items()}
    outcomes, bytes_left = {}, _MAX_RESULT_BYTES
    stored = [(job_id, *_as_item(record)) for job_id, record in records.items()]
    for shared, like_jobs in groupby(stored, itemgetter(1)):
        job_ids, _, items = zip(*like_jobs, strict=True)
        try:
            batch = parse_shared(shared) if shared else _DEFAULT_OPTIONS
            results = _judge(batch, items, progress, bytes_left)
        except MalformedJob:
            results = Results.of_error(CORRUPT, [None] * len(items))
        for position, findings in enumerate(results.findings()):
            job_id, is_corrupt = job_ids[position], position in results.errors
            if is_corrupt:
                _add_dead_letter(
                    task, job_id, f"the record of job {job_id} is corrupt", texts[job_id]
                )
            outcomes[job_id] = pack_outcome(records[job_id], CORRUPT if is_corrupt else findings)
            if (bytes_left := bytes_left - unpacked_size(outcomes[job_id].text)) < 0:
                return outcomes
        if progress():
            break
    return outcomes


def _as_item(record: Mapping[str, Any]) -> tuple[dict[str, Any], object]:
    """Split a stored job into its options and its item (None if it is corrupt)."""
    try:
        fields = dict(from_json(record["job"], cache_strings="keys"))
    except (ValueError, TypeError, LookupError):
        return {}, None
    if len(fields) == 1:
        return {}, fields.get("board")
    own = ("board", "puzzle", "marks") if "marks" in fields else ("board", "puzzle")
    return fields, {name: fields.pop(name, None) for name in own}


def judge_rows(task: Task, job_id: str, record: bytes, progress: Progress) -> Results:
    """Judge a task's rows of a batch, or as many of the first ones as there is time for."""
    rows, error = task.stop - task.start, _out_of_attempts(task, job_id)
    if error and task.failures > settings.max_attempts:
        # The last try only parsed the chunk to find the board's ref, and even that failed.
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
        _add_dead_letter(
            task, job_id, f"a chunk of job {job_id} is corrupt", record + b"\n" + chunk[:4096]
        )
        return Results.of_error(CORRUPT, [None] * rows)
    if error:
        return Results.of_error(error, [ref_of(item) for item in items])
    # Rows are stored compressed, to a quarter of their size or less.
    return _judge(batch, items, progress, 4 * _MAX_RESULT_BYTES)


def _judge(batch: Job, items: Column, progress: Progress, max_bytes: int) -> Results:
    budget = settings.budget_for(batch.check, batch.budget)
    return judge(batch, items, None, budget, progress, max_bytes)


def reply(task: Task) -> str:
    """Reply to a Celery caller, and return a summary to log."""
    if error := _out_of_attempts(task, task.job):
        _add_dead_letter(
            task, task.job, f"no reply for job {task.job}: {error.message}", task.caller.encode()
        )
        return "dropped a reply to a Celery caller"
    status = read_status(task.job, task.record)
    if settings.replicas:  # This read waits for replicas, so a failover cannot undo the reply.
        same_job = link.pinning({task.job: status.submitted_at})
        status = run(jobs.read(same_job, [task.job]))[0] or status
    if not status.ended:
        return "dropped a reply that a failover had taken back"
    callers.reply(task.caller, status)
    return "replied to a Celery caller"


def _out_of_attempts(task: Task, *job_ids: str) -> ErrorInfo | None:
    """Return the error for a task that has used up its attempts, or None if it has more.

    Such a task holds just one job or one board, because larger ones are split when they fail.
    """
    if task.failures < settings.max_attempts:
        return None
    message = f"gave up after {task.failures} attempts: {task.reason}"
    log.error("%s", message, extra=log_context(task.tenant, job_ids))
    return ErrorInfo(code="too_many_attempts", message=message)


def _add_dead_letter(task: Task, job_id: str, reason: str, content: bytes) -> None:
    """Log the problem, and keep the start of `content` for an operator to look at."""
    add_dead_letter(reason, content, log_context(task.tenant, [job_id]))
