"""The two Celery tasks."""

from typing import Any

from billiard.einfo import ExceptionWithTraceback
from celery.exceptions import TimeLimitExceeded
from celery.worker.request import Request

import sudokuq.core.solver  # noqa: F401  Loaded before the fork, so that the pool shares it.
from sudokuq.queue import callers, work
from sudokuq.queue.app import app
from sudokuq.queue.runtime import settings
from sudokuq.store.keys import QUEUE, RUN_TASK, VALIDATE_TASK
from sudokuq.store.tasks import Ticket


class ParcelRequest(Request):
    """Lives in the main process, which hears at once when a task's process dies or overruns."""

    def on_failure(self, exc_info: Any, *args: Any, **options: Any) -> Any:
        super().on_failure(exc_info, *args, **options)
        error = exc_info.exception
        error = error.exc if isinstance(error, ExceptionWithTraceback) else error
        if isinstance(error, TimeLimitExceeded):
            reason = f"it ran past the time limit of {settings.time_limit:g} s"
        else:
            reason = f"its process died ({error})"
        work.give_back(Ticket(*self.args), reason)


@app.task(name=RUN_TASK, Request=ParcelRequest, ignore_result=True)
def run_parcel(parcel: str, place: int) -> None:
    """Do the work that one of our own messages names."""
    work.work_through([Ticket(parcel, place)])


@app.task(name=VALIDATE_TASK, queue=QUEUE, typing=False)
def validate(message: str) -> None:
    """Record a stock Celery app's job. It sent `args=[job]`; `envelopes.screen` made it this."""
    work.work_through(callers.adopt(message))
