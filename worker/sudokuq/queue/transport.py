"""kombu's Redis transport, changed in four ways.

1. It connects with the store's options, and follows the primary in a failover.
2. It checks each message before Celery sees it (envelopes.py).
3. It returns a message that was fetched and not started to the head of its queue.
4. It goes on consuming when Redis is out of memory.

This is the only file that uses private names of kombu: `_connparams`, `_restore` and `_in_poll`.
"""

import json
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from queue import Empty
from time import monotonic
from typing import Any

from kombu.transport import redis as stock
from kombu.utils.encoding import bytes_to_str
from redis import OutOfMemoryError, Redis
from redis.client import Pipeline, PubSub

from sudokuq.errors import SudokuqError
from sudokuq.queue.connections import pool_options
from sudokuq.queue.envelopes import ORIGINAL, BrokenMessage, screen
from sudokuq.queue.runtime import add_dead_letter
from sudokuq.redis_io.failures import REDIS_ERRORS
from sudokuq.store.keys import QUEUES

_BRPOP_SECONDS = 1
_RESUBSCRIBE_SECONDS = 5

# Fetched messages that have yet to be returned to their queues. They outlive a broken connection.
_to_return: deque[tuple[str, str]] = deque()


class Channel(stock.Channel):
    def _connparams(self, asynchronous: bool = False) -> dict[str, Any]:
        options = pool_options()
        options["socket_timeout"] += _BRPOP_SECONDS
        options["health_check_interval"] = self.health_check_interval
        # kombu wraps this class in one that reports disconnects. Only the wrapper is needed.
        self.connection_class = options["connection_class"]
        wrapped = super()._connparams(asynchronous)["connection_class"]
        return {**options, "connection_class": wrapped}

    @cached_property
    def client(self) -> Redis:
        return _Screening(self)

    @property
    def served(self) -> list[str]:
        """The queues of sudokuq that this channel consumes."""
        return [queue for queue in self.active_queues if queue in QUEUES]

    def basic_consume(self, *args: Any, **options: Any) -> Any:
        self._return_messages()
        return super().basic_consume(*args, **options)

    def basic_cancel(self, consumer_tag: str) -> None:
        """Stop consuming, and return unstarted messages, even one from a BRPOP still in progress.

        kombu would do so only after the running tasks had ended.
        """
        was_serving = self.served
        super().basic_cancel(consumer_tag)
        if was_serving and not self.served:
            self.qos.restore_unacked()
            if self._in_poll:
                with suppress(Empty):
                    self.handlers["BRPOP"]()  # With no consumer, kombu restores the message.

    def _restore(self, message: Any, leftmost: bool = False) -> None:
        # `screen` rebuilds each message, and keeps the text that came in the header ORIGINAL.
        if ORIGINAL in message.headers:
            _to_return.append((message.delivery_info["routing_key"], message.headers[ORIGINAL]))
            self._return_messages()
        else:
            super()._restore(message, leftmost)

    def _return_messages(self) -> None:
        with suppress(*REDIS_ERRORS), self.conn_or_acquire() as client:
            while _to_return:
                client.rpush(*_to_return[0])
                _to_return.popleft()

    # A full Redis refuses bindings, subscriptions and, in 7.0, any transaction. A worker must be
    # able to start and drain the queue without them, at the price of remote control.

    def queue_bind(self, *args: Any, **options: Any) -> None:
        with suppress(OutOfMemoryError):
            super().queue_bind(*args, **options)

    def maybe_refresh_binding_expiry(self) -> None:
        with suppress(OutOfMemoryError):
            super().maybe_refresh_binding_expiry()

    @contextmanager
    def conn_or_acquire(self, client: Redis | None = None) -> Iterator[Redis]:
        yield client or _WithoutTransactions(
            connection_pool=self.pool, global_keyprefix=self.global_keyprefix
        )

    @cached_property
    def subclient(self) -> PubSub:
        return _RetryingSubscriber(self.async_pool, global_keyprefix=self.global_keyprefix)


class _Screening(stock.PrefixedStrictRedis):
    """The Redis client on which kombu waits for messages. It passes each through `screen`."""

    def __init__(self, channel: Channel) -> None:
        super().__init__(
            connection_pool=channel.async_pool, global_keyprefix=channel.global_keyprefix
        )
        self._channel = channel

    def parse_response(self, connection: Any, command_name: str, **options: Any) -> Any:
        response = super().parse_response(connection, command_name, **options)
        if command_name != "BRPOP" or not response:
            return response
        key, text = response
        queue = key.decode().partition(self._channel.sep)[0]  # A priority may follow the name.
        if queue not in QUEUES:
            return response
        try:
            return key, json.dumps(screen(text, queue, self._channel.served))
        except BrokenMessage as error:
            with suppress(SudokuqError):
                add_dead_letter(str(error), text)
            return None


class _WithoutTransactions(stock.PrefixedStrictRedis):
    def pipeline(self, transaction: bool = True, shard_hint: Any = None) -> Pipeline:
        pipeline: Pipeline = super().pipeline(False, shard_hint)
        return pipeline


class _RetryingSubscriber(stock.PrefixedRedisPubSub):
    """Survives a subscription that a full Redis refuses, and retries it at a later health check."""

    _ask_again_at: float | None = None

    def parse_response(self, *args: Any, **options: Any) -> Any:
        try:
            return super().parse_response(*args, **options)
        except OutOfMemoryError:
            self._ask_again_at = monotonic() + _RESUBSCRIBE_SECONDS
            return None

    def check_health(self) -> None:
        if self._ask_again_at is None:
            super().check_health()
        elif monotonic() > self._ask_again_at and self.patterns:
            self._ask_again_at = None
            self.psubscribe(*map(bytes_to_str, self.patterns))


class Transport(stock.Transport):
    Channel = Channel
    brpop_timeout = _BRPOP_SECONDS
