"""Celery's consumer, quicker to start and to reconnect."""

from typing import Any

from celery.worker import consumer
from celery.worker.state import maybe_shutdown

from sudokuq.queue.runtime import log, settings


class Consumer(consumer.Consumer):
    def __init__(self, *args: Any, **options: Any) -> None:
        # Workers need nothing from each other, and mingling costs a second at each reconnect.
        options.update(without_mingle=True, without_gossip=True)
        super().__init__(*args, **options)

    def ensure_connected(self, conn: Any) -> Any:
        """Try every second at least. Celery's own pauses grow to half a minute."""

        def complain(error: Exception, _: float) -> None:
            log.warning("Redis at %s is unavailable: %s", settings.redis_address, error)

        conn.ensure_connection(
            complain, interval_start=0.2, interval_step=0.2, interval_max=1, callback=maybe_shutdown
        )
        self.first_connection_attempt = False
        return conn
