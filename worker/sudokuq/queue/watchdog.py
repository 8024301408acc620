"""The time limit on a task, which starts again whenever the task makes progress.

So it catches only a task that hangs. However busy the machine is, an answer depends on the solver's
budget alone.
"""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic

from sudokuq.errors import SudokuqError
from sudokuq.queue.runtime import link, run, settings
from sudokuq.store import tasks
from sudokuq.store.tasks import Task

# After this many seconds a task stores what it has and gives back the rest. So hard puzzles spread
# over all workers, show progress and can be cancelled, and others get their turn.
TIME_SLICE = 0.5
_RENEWALS_PER_TIME_LIMIT = 10


@contextmanager
def time_limit() -> Iterator[None]:
    """Have SIGALRM kill this process at the time limit, which works even inside compiled code."""
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, settings.time_limit)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def was_time_limit(error: BaseException) -> bool:
    """Return whether Celery's error is about a process that `time_limit` killed."""
    return signal.SIGALRM.name in str(error)


class ProgressCallback:
    """A callback for each step of progress on a task, which returns whether its time slice is up.

    From time to time it also restarts the time limit, and renews the lease.
    """

    def __init__(self, task: Task) -> None:
        self._task = task
        self._renewed = task.started

    def __call__(self) -> bool:
        now = monotonic()
        if now > self._renewed + settings.time_limit / _RENEWALS_PER_TIME_LIMIT:
            signal.setitimer(signal.ITIMER_REAL, settings.time_limit)
            with suppress(SudokuqError):
                run(tasks.renew(link.failing_fast(), self._task))
            self._renewed = monotonic()
        return now > self._task.started + TIME_SLICE
