"""Connections for Celery's transport and backend that follow the primary as the store's do."""

from typing import Any

from redis import Connection, ResponseError, exceptions
from redis.connection import AbstractConnection, parse_url

from sudokuq.queue.runtime import link, settings
from sudokuq.redis_io.failures import cause_of, is_passing
from sudokuq.redis_io.options import connection_options
from sudokuq.redis_io.primaries import primaries_of

_primaries = primaries_of(settings)


class _Following(AbstractConnection):
    def connect_check_health(self, *args: Any, **options: Any) -> None:
        if self.is_connected:
            return
        if address := _primaries.find()[link.layout.hub]:
            self.host, self.port = address
        try:
            super().connect_check_health(*args, **options)
        except (exceptions.ConnectionError, exceptions.TimeoutError):
            _primaries.doubt(address)
            raise

    def read_response(self, *args: Any, **options: Any) -> Any:
        """Celery tries again, on a new connection, only if the old one seems to have broken."""
        try:
            return super().read_response(*args, **options)
        except ResponseError as error:
            if not is_passing(error):
                raise
            self.disconnect()
            raise exceptions.ConnectionError(cause_of(error)) from None


def pool_options() -> dict[str, Any]:
    options = {"db": 0, **connection_options(settings, parse_url)}
    stock = options.get("connection_class", Connection)
    return options | {"connection_class": type(stock.__name__, (_Following, stock), {})}
