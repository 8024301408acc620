"""Celery's result backend, which only replies to Celery callers ever touch."""

from typing import Any

from celery.backends.redis import RedisBackend

from sudokuq.queue.connections import pool_options
from sudokuq.queue.runtime import settings


class Backend(RedisBackend):
    """Connects as the store does. Celery's own reading of a URL differs for TLS and sockets."""

    def _params_from_url(self, url: str, defaults: dict[str, Any]) -> dict[str, Any]:
        options = pool_options()
        if settings.redis_address.startswith("rediss"):
            options.setdefault("ssl_cert_reqs", "required")
        return options
