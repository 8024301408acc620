"""Celery's result backend. It is used only for replies to Celery callers."""

from typing import Any

from celery.backends.redis import RedisBackend

from sudokuq.queue.connections import pool_options
from sudokuq.queue.runtime import settings


class Backend(RedisBackend):
    """Connects with the store's options, since Celery reads TLS and socket URLs differently."""

    def _params_from_url(self, url: str, defaults: dict[str, Any]) -> dict[str, Any]:
        options = pool_options()
        if settings.redis_address.startswith("rediss"):
            options.setdefault("ssl_cert_reqs", "required")
        return options
