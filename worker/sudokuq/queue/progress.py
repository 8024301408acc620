"""What a long task does between its steps: keep its lease, stop if it must, and give way.

A solver's state cannot be stored. So a task gives way by pausing for a moment where it is, while
another thread of its process does other tasks (slots.py). Its answer is the same.
"""

import mmap
from collections.abc import Callable
from time import monotonic

from sudokuq.errors import SudokuqError
from sudokuq.queue.runtime import link, run, settings
from sudokuq.queue.watchdog import restart_time_limit
from sudokuq.store import tasks
from sudokuq.store.tasks import Claimed

# After this many seconds a task stores what it has and gives back the rest. So hard puzzles spread
# over all workers, and a batch shows progress.
TIME_SLICE = 0.5
# A worker that is shutting down puts back any task that has taken this many seconds.
_SECONDS_AT_SHUTDOWN = 1.0
_CHECK_IN_SECONDS = min(0.1, settings.time_limit / 10)
# A call to a frozen Redis takes a whole timeout, so the task works for longer before the next one.
_CHECK_IN_SECONDS_IN_AN_OUTAGE = settings.time_limit / 10

# One byte that the main process shares with the pool's processes, which are forked from it.
_is_shutting_down = mmap.mmap(-1, 1)


class Interrupted(Exception):
    """Unwinds out of a task that is to be put back. The message says why."""


def announce_shutdown() -> None:
    """Have each of this worker's processes put back its long task."""
    _is_shutting_down[0] = 1


def is_shutting_down() -> bool:
    return bool(_is_shutting_down[0])


class Progress:
    """A callback for each step of a task, which returns whether the task's time slice is up.

    `give_way` does a little of whatever work should not wait for this task.
    """

    def __init__(self, claimed: Claimed, give_way: Callable[[], None]) -> None:
        self._claimed, self._give_way = claimed, give_way
        self._stopwatch = claimed.task.stopwatch
        self._is_wanted = True
        self._next_check_in = monotonic() + _CHECK_IN_SECONDS

    def __call__(self) -> bool:
        if monotonic() > self._next_check_in:
            self._check_in()
        return self._stopwatch.seconds > TIME_SLICE

    def _check_in(self) -> None:
        restart_time_limit()
        with self._stopwatch.paused():
            has_redis = self._renew_lease()
            self._stop_if_needed()
            if has_redis and not is_shutting_down():
                self._give_way()
        restart_time_limit()
        delay = _CHECK_IN_SECONDS if has_redis else _CHECK_IN_SECONDS_IN_AN_OUTAGE
        self._next_check_in = monotonic() + delay

    def _renew_lease(self) -> bool:
        """Renew the task's lease, and return whether Redis answered."""
        try:
            self._is_wanted = run(tasks.renew(link.failing_fast(), self._claimed))
        except SudokuqError:
            return False
        return True

    def _stop_if_needed(self) -> None:
        seconds = self._stopwatch.seconds
        # A task with some results ends by itself after its time slice, and does not waste them.
        if not self._is_wanted and seconds > TIME_SLICE + _CHECK_IN_SECONDS:
            raise Interrupted("it was cancelled, or given to another worker")
        if is_shutting_down() and seconds > _SECONDS_AT_SHUTDOWN:
            raise Interrupted("the worker is shutting down")
