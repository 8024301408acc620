"""kombu's Redis transport, changed in four ways.

1. It connects with the store's options, and follows the primary in a failover.
2. It waits on sudokuq's own lists of messages, and never pops a Celery caller's (store/inbox.py).
3. It returns a message that was fetched and not started to the head of its queue.
4. It goes on consuming when Redis is out of memory.

This is the only file that uses private names of kombu.
"""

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
from sudokuq.queue.deliveries import celery_message
from sudokuq.queue.runtime import known_primary, link, run
from sudokuq.store.keys import INBOX, QUEUE, QUEUES, VALIDATE_TASK, messages_key
from sudokuq.store.tasks import return_message

_BRPOP_SECONDS = 1
_RESUBSCRIBE_SECONDS = 5


class Channel(stock.Channel):
    _in_poll: Any  # The connection on which a BRPOP is in progress, if one is.
    _brpop_sent_at: Any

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
        return _Delivering(self)

    @property
    def served(self) -> list[str]:
        """The queues of sudokuq that this channel consumes."""
        return [queue for queue in QUEUES if queue in self.active_queues]

    def _brpop_start(self, timeout: int | None = None) -> None:
        if not self.served:  # This channel is for something else, such as `celery inspect`.
            super()._brpop_start(timeout)
            return
        # BRPOP prefers the first lists, so single checks never wait behind bulk work. They do not
        # wait behind the inbox either: a process that has read from it goes on to the next task.
        sources = [INBOX, *self.served] if QUEUE in self.served else self.served
        lists = [messages_key(link.layout.coordinator, source) for source in sources]
        self._in_poll, self._brpop_sent_at = self.client.connection, monotonic()
        self._in_poll.send_command("BRPOP", *lists, _BRPOP_SECONDS)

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
        queue = message.delivery_info["routing_key"]
        if queue not in QUEUES:
            super()._restore(message, leftmost)
            return
        source = INBOX if message.headers["task"] == VALIDATE_TASK else queue
        with suppress(SudokuqError):  # A message that is lost here is replaced within a second.
            run(return_message(link.failing_fast(), source))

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


class _Delivering(stock.PrefixedStrictRedis):
    """The Redis client on which kombu waits for messages. It wraps sudokuq's for Celery."""

    def __init__(self, channel: Channel) -> None:
        super().__init__(
            connection_pool=channel.async_pool, global_keyprefix=channel.global_keyprefix
        )
        self._channel = channel

    def parse_response(self, connection: Any, command_name: str, **options: Any) -> Any:
        response = super().parse_response(connection, command_name, **options)
        if command_name != "BRPOP" or not response:
            return response
        start, _, source = response[0].decode().rpartition(":")
        if not start.endswith("messages"):  # kombu has removed any prefix of its own.
            return response
        return celery_message(source, self._channel.served, known_primary())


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
