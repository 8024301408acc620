"""The two Celery tasks. `envelopes.screen` gives each the fields of a Delivery as arguments.

It also keeps the text of the message, as it came, in the header ORIGINAL.
"""

from time import monotonic
from typing import Any

from billiard.einfo import ExceptionWithTraceback
from celery.exceptions import TimeLimitExceeded
from celery.worker.request import Request

from sudokuq.logs import log_context
from sudokuq.queue import callers, work
from sudokuq.queue.app import app
from sudokuq.queue.envelopes import ORIGINAL, Delivery
from sudokuq.queue.runtime import link, log, settings
from sudokuq.queue.watchdog import time_limit, was_time_limit
from sudokuq.store.keys import QUEUE, RUN_TASK, VALIDATE_TASK


class RecoveringRequest(Request):
    """A Celery request that gives back its task when its pool process dies or times out.

    Requests live in the worker's main process, which learns of that long before the lease ends.
    """

    def on_failure(self, exc_info: Any, *args: Any, **options: Any) -> Any:
        super().on_failure(exc_info, *args, **options)
        error = exc_info.exception
        error = error.exc if isinstance(error, ExceptionWithTraceback) else error
        if isinstance(error, TimeLimitExceeded) or was_time_limit(error):
            reason = f"it ran past the time limit of {settings.time_limit:g} s"
        else:
            reason = f"its process died ({error})"
        had_a_task = work.give_back(Delivery(*self.args).token, reason)
        if self.name == VALIDATE_TASK and not had_a_task:
            log.warning(
                "a message will be read again: %s",
                reason,
                extra=log_context(link.tenant, [self.id]),
            )
            callers.read_again(self.request_dict[ORIGINAL])


@app.task(name=RUN_TASK, Request=RecoveringRequest, ignore_result=True, typing=False)
def run(*delivery: Any) -> None:
    """Claim and do the next task in the store. The message itself names no task."""
    with time_limit():
        work.work(Delivery(*delivery), monotonic())


@app.task(name=VALIDATE_TASK, Request=RecoveringRequest, queue=QUEUE, typing=False, bind=True)
def validate(self: Any, *delivery: Any) -> None:
    """Record the job that a stock Celery app sent as `args=[job]`, then do whichever task is next.

    That task may be another tenant's, so a backlog of callers' messages holds up nobody else.
    """
    started = monotonic()
    with time_limit():
        callers.adopt(self.request.get(ORIGINAL))
        work.work(Delivery(*delivery), started)
