"""Connections for Celery's transport and result backend that follow the primary in a failover."""

from typing import Any

from redis import Connection, ResponseError, exceptions
from redis.connection import AbstractConnection, parse_url

from sudokuq.queue.runtime import known_primary, link, primaries, settings
from sudokuq.redis_io.failures import LOGIN_ERRORS, cause_of, is_transient
from sudokuq.redis_io.options import connection_options


class _FollowsPrimary(AbstractConnection):
    """A mixin for redis-py's connections that looks up the primary whenever it connects."""

    def connect_check_health(self, *args: Any, **options: Any) -> None:
        if self.is_connected:
            return
        address = None
        try:
            if address := primaries.find()[link.layout.coordinator]:
                self.host, self.port = address
            super().connect_check_health(*args, **options)
        except LOGIN_ERRORS:
            settings.reread_redis_url()  # Celery will try again.
            raise
        except (exceptions.ConnectionError, exceptions.TimeoutError):
            primaries.note_failure(address)
            raise

    def send_packed_command(self, *args: Any, **options: Any) -> None:
        """Leave a primary that the sweeper has found to be replaced, though it still answers."""
        address = known_primary()
        if self.is_connected and address and address != (self.host, self.port):
            self.disconnect()
            raise exceptions.ConnectionError("the primary has changed")
        super().send_packed_command(*args, **options)

    def read_response(self, *args: Any, **options: Any) -> Any:
        """Turn a transient error into ConnectionError, the only kind at which Celery reconnects."""
        try:
            return super().read_response(*args, **options)
        except ResponseError as error:
            if not is_transient(error):
                raise
            self.disconnect()
            raise exceptions.ConnectionError(cause_of(error)) from None


def pool_options() -> dict[str, Any]:
    """Return the keywords for a redis-py pool of such connections."""
    options = {"db": 0, **connection_options(settings, parse_url)}
    stock = options.get("connection_class", Connection)
    return options | {"connection_class": type(stock.__name__, (_FollowsPrimary, stock), {})}
