"""Celery's consumer, changed to start, reconnect and notice a dead process more quickly."""

from typing import Any

from celery.exceptions import WorkerShutdown
from celery.worker import consumer
from celery.worker.state import maybe_shutdown

from sudokuq.errors import BadSettings, SubmitError
from sudokuq.queue.runtime import link, log, run, settings
from sudokuq.store.readiness import check_ready

_POOL_CHECK_SECONDS = 0.25
_EXIT_STATUS_FOR_BAD_SETTINGS = 2


class Consumer(consumer.Consumer):
    def __init__(self, *args: Any, **options: Any) -> None:
        # Workers need nothing from each other, and "mingle" costs a second at each reconnect.
        options.update(without_mingle=True, without_gossip=True)
        # Celery would exit if a process died before the first connection, however long that took.
        options["pool"].did_start_ok = lambda: True
        super().__init__(*args, **options)

    def register_with_event_loop(self, event_loop: Any) -> None:
        """Check the pool for dead processes more often than Celery's own every 5 seconds."""
        super().register_with_event_loop(event_loop)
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


def _check_settings() -> None:
    """Stop the worker if its settings can never work with this Redis."""
    try:
        run(check_ready(link))
    except BadSettings as error:
        log.error("%s", error)
        raise WorkerShutdown(_EXIT_STATUS_FOR_BAD_SETTINGS) from None
    except SubmitError as error:
        log.warning("no job can be accepted now: %s", error)
