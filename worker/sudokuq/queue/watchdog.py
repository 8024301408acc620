"""The time limit, which is for silence: a task that shows progress starts it anew.

So the solver's budget alone decides an answer, however busy the machine is.
"""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic

from sudokuq.errors import SudokuqError
from sudokuq.queue.runtime import link, run, settings
from sudokuq.store import tasks
from sudokuq.store.tasks import Task

# After this long a task stores what it has and gives back the rest. So hard puzzles spread over
# all workers, show progress and can be cancelled, and others get their turn.
TIME_SLICE = 0.5
_RENEWALS_A_LIMIT = 10


@contextmanager
def time_limit() -> Iterator[None]:
    """The signal's own action ends the process, even in the middle of compiled code."""
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, settings.time_limit)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def was_overrun(error: BaseException) -> bool:
    """Whether that is why a process died."""
    return signal.SIGALRM.name in str(error)


class Pulse:
    """Called after each piece of work on a task. Returns whether its time slice is up."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._renewed = task.started

    def __call__(self) -> bool:
        now = monotonic()
        if now > self._renewed + settings.time_limit / _RENEWALS_A_LIMIT:
            signal.setitimer(signal.ITIMER_REAL, settings.time_limit)
            with suppress(SudokuqError):
                run(tasks.renew(link.in_haste(), self._task))
            self._renewed = monotonic()
        return now > self._task.started + TIME_SLICE
