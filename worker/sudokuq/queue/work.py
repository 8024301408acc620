"""What a pool process does with a message: claim a task, judge it, finish it."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from time import monotonic, sleep

from sudokuq import tracing
from sudokuq.core.kernels import checking_in_with
from sudokuq.errors import SudokuqError, Unavailable
from sudokuq.logs import log_context
from sudokuq.queue import callers, handlers
from sudokuq.queue.deliveries import Delivery
from sudokuq.queue.progress import Interrupted, Progress, is_shutting_down
from sudokuq.queue.runtime import link, log, run
from sudokuq.queue.slots import MAX_SLOTS, Slots
from sudokuq.queue.watchdog import restart_time_limit, time_limit
from sudokuq.store import coordinator, inbox, tasks
from sudokuq.store.keys import INBOX, QUEUE
from sudokuq.store.records import read_open_record
from sudokuq.store.tasks import Claimed, Finished, Task

# Claiming another task is cheaper than going through Celery for another message. But Celery's
# callers wait meanwhile, so further tasks are claimed only for this many seconds. A task that gives
# way pauses for no longer than this.
_CLAIM_WITHIN = 0.05
# A process to which checks keep being handed goes back to Celery after this many seconds.
_PARK_WITHIN = 2.0
# Checks that nobody waits for are left to gather for this long, so that more of them share a task.
_PAUSE_SECONDS = 0.01

# What is logged, by the status of a task whose results were not stored: "stale" if its lease had
# ended, and "stalled" if Redis had no memory for them.
_NOT_STORED = {
    "stale": "discarded work that was cancelled or done elsewhere",
    "stalled": "waiting for memory: Redis has no room for these results, found",
}


def work(delivery: Delivery) -> None:
    """Claim and do the next task in fair order, and further ones as long as they are quick."""
    slots = Slots()
    _work_in_slot(delivery, slots, 0)
    slots.wait_until_all_are_free()


def recover(delivery: Delivery, reason: str) -> None:
    """Give back the tasks, and any Celery caller's message, of a process that has died.

    Only the latest is blamed, and not those that had given way to it.
    """
    blame: str | None = reason
    with suppress(SudokuqError):  # If Redis is down, the sweeper recovers them later.
        for slot in reversed(range(MAX_SLOTS)):
            if _give_back(_token(delivery, slot), blame):
                blame = None


def _work_in_slot(delivery: Delivery, slots: Slots, slot: int, host: Task | None = None) -> None:
    """Do tasks in one slot, and give back the one that fails, if any.

    `host` is the long task that is giving way to them. It is None for the message's own.
    """
    source, claimed = _TaskSource(delivery, slots, slot, host), None
    try:
        with time_limit():
            if host:
                _read_callers_messages(delivery, source.token)
            claimed = source.first() if delivery.queues else None
            while claimed:
                guest = partial(_work_in_slot, delivery, slots, host=claimed.task)
                progress = Progress(claimed, partial(slots.start, guest, _CLAIM_WITHIN))
                with _spans(claimed), checking_in_with(progress):
                    finished = _do(claimed, progress, source.may_park)
                claimed = slots.tasks[slot] = None
                restart_time_limit()
                claimed = source.after(finished)
            source.close()
    except Exception as error:
        _handle_failure(error, source.token, claimed)
    finally:
        slots.release(slot)


class _TaskSource:
    """Gets one slot its tasks, one after another, until it is time to go back to Celery."""

    def __init__(self, delivery: Delivery, slots: Slots, slot: int, host: Task | None) -> None:
        self.token = _token(delivery, slot)
        self._delivery, self._slots, self._slot, self._host = delivery, slots, slot, host
        # On a Cluster, the coordinator says which partition to claim in, and is sent a report of
        # its backlog afterwards. On a single Redis there are no reports.
        self._assignments = coordinator.Assignments()
        self._claim_until = monotonic() + _CLAIM_WITHIN
        self._park_until = 0 if host else monotonic() + _PARK_WITHIN

    def first(self) -> Claimed | None:
        return self._claim(None if self._host else self._delivery.message_from)

    def after(self, finished: Finished) -> Claimed | None:
        if finished.next_step == "wait":
            return self._wait_for_handoff()
        if finished.report:
            self._assignments.note_report(finished.report, finished.next_step == "claim")
        if monotonic() > self._claim_until or (
            finished.next_step == "leave" and not finished.report
        ):
            return None
        if finished.next_step == "pause":
            sleep(_PAUSE_SECONDS)
        return self._claim(None)

    def may_park(self) -> bool:
        is_alone = len(self._slots.tasks) == 1
        return is_alone and monotonic() < self._park_until and not is_shutting_down()

    def close(self) -> None:
        run(self._assignments.send_last_report(link))

    def _wait_for_handoff(self) -> Claimed | None:
        found = run(tasks.wait_for_handoff(link, self.token, [INBOX, *self._delivery.queues]))
        self._claim_until = monotonic() + _CLAIM_WITHIN
        if isinstance(found, Claimed):
            self._slots.tasks[self._slot] = found.task
            return found
        if found == INBOX:  # A caller's message is read in a Celery task of its own.
            run(tasks.return_message(link, INBOX))
            found, self._claim_until, self._park_until = None, 0, 0
        return self._claim(found)

    def _claim(self, message_from: str | None) -> Claimed | None:
        slots, queues = self._slots, self._delivery.queues
        with slots.lock:  # No other slot may claim meanwhile, since that would add a task.
            held = sorted(filter(None, slots.tasks.values()), key=lambda task: task is self._host)
            claim = tasks.claim(link, self.token, queues, message_from, self._assignments, held)
            if claimed := run(claim):
                slots.tasks[self._slot] = claimed.task
        return claimed


def _handle_failure(error: Exception, token: str, claimed: Claimed | None) -> None:
    reason, fields = None, claimed and _log_fields(claimed)
    if isinstance(error, Unavailable):
        log.warning("%s", error, extra=fields)
    else:
        log.error("a task failed", exc_info=error, extra=fields)
        reason = f"it raised {type(error).__name__}"
    with suppress(SudokuqError):  # If Redis is down, the sweeper recovers the task later.
        _give_back(token, reason)


def _token(delivery: Delivery, slot: int) -> str:
    return f"{delivery.token}.{slot}" if slot else delivery.token


def _read_callers_messages(delivery: Delivery, token: str) -> None:
    until = monotonic() + _CLAIM_WITHIN / 2
    while QUEUE in delivery.queues and monotonic() < until and callers.read_next_message(token):
        pass


def _give_back(token: str, reason: str | None) -> bool:
    """Give back the task or the caller's message that the token holds. Return whether it had one.

    `reason` says why it failed. None means that it is not at fault, and uses up no attempt.
    """
    if run(tasks.abandon(link, token, reason)):
        return True
    had_message = run(inbox.retry(link, token) if reason else inbox.postpone(link, token, 0))
    if had_message:
        log.warning("a caller's message will be read again: %s", reason or "it was interrupted")
    return had_message


def _log_fields(claimed: Claimed) -> dict[str, object]:
    return log_context(claimed.task.tenant, claimed.records or [claimed.task.job])


def _spans(claimed: Claimed) -> AbstractContextManager[None]:
    """Return a context with a tracing span for each trace that the task's jobs belong to."""
    if not tracing.is_enabled():
        return nullcontext()
    job_ids = defaultdict(list)
    for job_id, text in claimed.records.items():
        if isinstance(traceparent := read_open_record(text).get("traceparent"), str):
            job_ids[traceparent].append(job_id)
    return tracing.spans(claimed.task.tenant, job_ids)


def _do(claimed: Claimed, progress: Progress, may_park: Callable[[], bool]) -> Finished:
    """Do a claimed task, store its results, and log that."""
    task, records = claimed
    try:
        if task.kind == "jobs":
            outcomes = handlers.judge_jobs(task, records, progress)
            finish = tasks.finish_jobs(link, claimed, outcomes, may_park())
            summary, job_ids = f"ended {len(outcomes)} of {len(records)} jobs", list(outcomes)
        elif task.kind == "rows":
            ((job_id, record),) = records.items()
            results = handlers.judge_rows(task, job_id, record, progress)
            finish, last_row = tasks.finish_rows(link, task, results), task.start + len(results) - 1
            summary, job_ids = f"judged rows {task.start} to {last_row}", [job_id]
        else:
            summary, job_ids = handlers.reply(task), [task.job]
            finish = tasks.finish_reply(link, task)
    except Interrupted as cause:
        log.info("stopped a task, because %s", cause, extra=_log_fields(claimed))
        run(tasks.release(link, task))
        return Finished("stale", "leave", report=None)

    finished = run(finish)
    log.info(
        "%s in %.1f ms",
        _NOT_STORED.get(finished.status, summary),
        1000 * task.stopwatch.seconds,
        extra=log_context(task.tenant, job_ids),
    )
    return finished
