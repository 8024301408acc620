"""Celery's result backend, which only replies to Celery callers ever touch."""

from typing import Any

from celery.backends.redis import RedisBackend
from redis.connection import parse_url

from sudokuq.queue.runtime import settings
from sudokuq.store.connection import connection_options


class Backend(RedisBackend):
    """Connects as the store does. Celery's own reading of a URL differs for TLS and sockets."""

    def _params_from_url(self, url: str, defaults: dict[str, Any]) -> dict[str, Any]:
        options = connection_options(settings, parse_url)
        if settings.redis_address.startswith("rediss:"):
            options.setdefault("ssl_cert_reqs", "required")
        return options
