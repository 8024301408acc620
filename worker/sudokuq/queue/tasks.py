"""The two Celery tasks. `envelopes.screen` gives each the fields of a Delivery as arguments."""

from time import monotonic
from typing import Any

from billiard.einfo import ExceptionWithTraceback
from celery.exceptions import TimeLimitExceeded
from celery.worker.request import Request

from sudokuq.logs import about
from sudokuq.queue import callers, work
from sudokuq.queue.app import app
from sudokuq.queue.envelopes import ORIGINAL, Delivery
from sudokuq.queue.runtime import link, log, settings
from sudokuq.queue.watchdog import time_limit, was_overrun
from sudokuq.store.keys import QUEUE, RUN_TASK, VALIDATE_TASK


class Watched(Request):
    """Lives in the main process, which hears at once when a task's process dies or overruns."""

    def on_failure(self, exc_info: Any, *args: Any, **options: Any) -> Any:
        super().on_failure(exc_info, *args, **options)
        error = exc_info.exception
        error = error.exc if isinstance(error, ExceptionWithTraceback) else error
        if isinstance(error, TimeLimitExceeded) or was_overrun(error):
            reason = f"it ran past the time limit of {settings.time_limit:g} s"
        else:
            reason = f"its process died ({error})"
        had_a_task = work.give_back(Delivery(*self.args).token, reason)
        if self.name == VALIDATE_TASK and not had_a_task:
            log.warning(
                "a message will be read again: %s", reason, extra=about(link.tenant, [self.id])
            )
            callers.read_again(self.request_dict[ORIGINAL])


@app.task(name=RUN_TASK, Request=Watched, ignore_result=True, typing=False)
def run(*delivery: Any) -> None:
    """Do whichever task is next."""
    with time_limit():
        work.work(Delivery(*delivery), monotonic())


@app.task(name=VALIDATE_TASK, Request=Watched, queue=QUEUE, typing=False, bind=True)
def validate(self: Any, *delivery: Any) -> None:
    """Record the job that a stock Celery app sent as `args=[job]`, then do whichever task is next.

    So a long backlog of callers' messages holds up no other tenant.
    """
    started = monotonic()
    with time_limit():
        callers.adopt(self.request.get(ORIGINAL))
        work.work(Delivery(*delivery), started)
