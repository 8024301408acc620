"""Celery's consumer, changed to start, reconnect and notice a dead process more quickly."""

from typing import Any

from celery.exceptions import WorkerShutdown
from celery.worker import consumer
from celery.worker.state import maybe_shutdown
from kombu.asynchronous.timer import Timer

from sudokuq.errors import BadSettings, CanLoseJobs, SubmitError
from sudokuq.queue.runtime import link, log, run, settings
from sudokuq.store.readiness import check_ready

_POOL_CHECK_SECONDS = 0.25
_TIMER_CHECK_SECONDS = 1
_MIN_TIMERS_TO_CLEAN = 1000
_EXIT_STATUS_FOR_BAD_SETTINGS = 2


class Consumer(consumer.Consumer):
    def __init__(self, *args: Any, **options: Any) -> None:
        # Workers need nothing from each other, and "mingle" costs a second at each reconnect.
        options.update(without_mingle=True, without_gossip=True)
        # Celery would exit if a process died before the first connection, however long that took.
        options["pool"].did_start_ok = lambda: True
        super().__init__(*args, **options)

    def register_with_event_loop(self, event_loop: Any) -> None:
        """Add two regular checks: for cancelled timers, and for pool processes that have died.

        Celery looks for dead processes too, but only every 5 seconds.
        """
        super().register_with_event_loop(event_loop)
        event_loop.call_repeatedly(_TIMER_CHECK_SECONDS, TimerCleaner(event_loop.timer).clean)
        if check_pool := getattr(self.pool, "maintain_pool", None):
            event_loop.call_repeatedly(_POOL_CHECK_SECONDS, check_pool)

    def ensure_connected(self, conn: Any) -> Any:
        """Connect, trying at least once a second. Celery's own backoff grows to half a minute."""

        def log_failure(error: Exception, _: float) -> None:
            log.warning("Redis at %s is unavailable: %s", settings.redis_address, error)

        conn.ensure_connection(
            log_failure,
            interval_start=0.2,
            interval_step=0.2,
            interval_max=1,
            callback=maybe_shutdown,
        )
        if self.first_connection_attempt:
            _check_settings()
        self.first_connection_attempt = False
        return conn


class TimerCleaner:
    """Removes cancelled entries from kombu's timer, which would keep each until it was due.

    Celery sets a timer for every task's time limit, and cancels it when the task ends. Without
    this, a worker's main process would hold one for each message of the last ten minutes.
    """

    def __init__(self, timer: Timer) -> None:
        self._timer = timer
        self._kept = 0

    def clean(self) -> None:
        # Waiting until the timer has doubled keeps this cheap when many entries are still live.
        if len(self._timer) < max(2 * self._kept, _MIN_TIMERS_TO_CLEAN):
            return
        live = [scheduled for scheduled in self._timer.queue if not scheduled.entry.canceled]
        self._timer.clear()
        for eta, priority, entry in live:
            self._timer.enter_at(entry, eta, priority)
        self._kept = len(live)


def _check_settings() -> None:
    """Stop the worker if its settings can never work with this Redis."""
    try:
        run(check_ready(link))
    except CanLoseJobs as error:  # The jobs that it holds already are best run at once.
        log.warning("no job can be accepted now: %s", error)
    except BadSettings as error:
        log.error("%s", error)
        raise WorkerShutdown(_EXIT_STATUS_FOR_BAD_SETTINGS) from None
    except SubmitError as error:
        log.warning("no job can be accepted now: %s", error)
