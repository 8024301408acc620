"""Celery's consumer, quicker to start, to reconnect and to notice a dead process."""

from typing import Any

from celery.exceptions import WorkerShutdown
from celery.worker import consumer
from celery.worker.state import maybe_shutdown

from sudokuq.errors import BadSettings, SubmitError
from sudokuq.queue.runtime import link, log, run, settings
from sudokuq.store.readiness import check_ready

_TEND_POOL = 0.25
_BAD_SETTINGS = 2  # The exit status.


class Consumer(consumer.Consumer):
    def __init__(self, *args: Any, **options: Any) -> None:
        # Workers need nothing from each other, and mingling costs a second at each reconnect.
        options.update(without_mingle=True, without_gossip=True)
        # Celery would exit if a process died before the first connection, however long that took.
        options["pool"].did_start_ok = lambda: True
        super().__init__(*args, **options)

    def register_with_event_loop(self, hub: Any) -> None:
        """Celery reports a dead process's task when it next tends the pool, every 5 s."""
        super().register_with_event_loop(hub)
        if tend_pool := getattr(self.pool, "maintain_pool", None):
            hub.call_repeatedly(_TEND_POOL, tend_pool)

    def ensure_connected(self, conn: Any) -> Any:
        """Try every second at least. Celery's own pauses grow to half a minute."""

        def complain(error: Exception, _: float) -> None:
            log.warning("Redis at %s is unavailable: %s", settings.redis_address, error)

        conn.ensure_connection(
            complain, interval_start=0.2, interval_step=0.2, interval_max=1, callback=maybe_shutdown
        )
        if self.first_connection_attempt:
            _check_settings()
        self.first_connection_attempt = False
        return conn


def _check_settings() -> None:
    try:
        run(check_ready(link))
    except BadSettings as error:
        log.error("%s", error)
        raise WorkerShutdown(_BAD_SETTINGS) from None
    except SubmitError as error:
        log.warning("no job can be accepted now: %s", error)
