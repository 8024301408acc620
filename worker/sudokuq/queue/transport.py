"""kombu's Redis transport, changed in four ways.

It connects as the store does, screens each message, puts a held one back at the head, and goes
on consuming when Redis is full.
"""

from collections import deque
from contextlib import suppress
from queue import Empty
from time import monotonic
from typing import Any

from kombu.transport import redis as stock
from redis import OutOfMemoryError
from redis.connection import Connection, parse_url

from sudokuq.errors import SudokuqError
from sudokuq.queue.envelopes import ORIGINAL, BrokenMessage, screen
from sudokuq.queue.runtime import set_aside, settings
from sudokuq.store.connection import connection_options
from sudokuq.store.keys import QUEUES
from sudokuq.store.steps import REDIS_ERRORS

_BRPOP_SECONDS = 1
_RESUBSCRIBE_SECONDS = 5

# Held messages on their way back. They outlive a connection that breaks under them.
_owed: deque[tuple[str, bytes]] = deque()


class Channel(stock.Channel):
    _subscribe_after = 0.0

    def _connparams(self, asynchronous: bool = False) -> dict[str, Any]:
        options = {"db": 0, **connection_options(settings, parse_url)}
        options["socket_timeout"] += _BRPOP_SECONDS
        options["health_check_interval"] = self.health_check_interval
        # kombu wraps this class to hear of disconnects, and knows no more of the URL than that.
        self.connection_class = options.get("connection_class", Connection)
        wrapped = super()._connparams(asynchronous)["connection_class"]
        return {**options, "connection_class": wrapped}

    def _brpop_read(self, **options: Any) -> bool:
        queue, text = self._read_popped(**options)
        try:
            message = screen(text, queue) if queue in QUEUES else stock.loads(text)
        except BrokenMessage as error:
            with suppress(SudokuqError):
                set_aside(str(error), text)
            raise Empty from None
        self.connection._deliver(message, queue)
        return True

    def basic_consume(self, *args: Any, **options: Any) -> Any:
        self._return_owed()
        return super().basic_consume(*args, **options)

    def basic_cancel(self, consumer_tag: str) -> Any:
        """Give back what no process has started, and whatever the last BRPOP still catches.

        kombu would do so only after the running tasks had ended.
        """
        if self._tag_to_queue.get(consumer_tag) in QUEUES:
            self.qos.restore_unacked()
            if self._in_poll:
                with suppress(Empty):
                    self._put_back(*self._read_popped())
        return super().basic_cancel(consumer_tag)

    def _restore(self, message: Any, leftmost: bool = False) -> None:
        if ORIGINAL in message._raw:
            self._put_back(message.delivery_info["routing_key"], message._raw[ORIGINAL])
        else:
            super()._restore(message, leftmost)

    def _read_popped(self, **options: Any) -> tuple[str, bytes]:
        connection = self.client.connection
        try:
            popped = self.client.parse_response(connection, "BRPOP", **options)
        except self.connection_errors:
            connection.disconnect()
            raise
        finally:
            self._in_poll = False
        if not popped:
            raise Empty
        queue = popped[0].decode().rsplit(self.sep, 1)[0]
        return queue, popped[1]

    def _put_back(self, queue: str, text: bytes) -> None:
        _owed.append((queue, text))
        self._return_owed()

    def _return_owed(self) -> None:
        with suppress(*REDIS_ERRORS), self.conn_or_acquire() as client:
            while _owed:
                client.rpush(*_owed[0])
                _owed.popleft()

    # A full Redis refuses bindings, subscriptions and, in 7.0, any transaction. A worker must be
    # able to start and drain the queue without them, at the price of remote control.

    def _size(self, queue: str) -> int:
        with self.conn_or_acquire() as client:
            return sum(client.llen(self._q_for_pri(queue, step)) for step in self.priority_steps)

    def _queue_bind(self, *args: Any) -> None:
        with suppress(OutOfMemoryError):
            super()._queue_bind(*args)

    def _refresh_bindings(self, queues: Any) -> None:
        with suppress(OutOfMemoryError):
            super()._refresh_bindings(queues)

    def _subscribe(self) -> None:
        if monotonic() >= self._subscribe_after:
            super()._subscribe()

    def _receive_one(self, c: Any) -> Any:
        try:
            return super()._receive_one(c)
        except OutOfMemoryError:
            self._in_listen = False
            self._subscribe_after = monotonic() + _RESUBSCRIBE_SECONDS
            raise Empty from None


class Transport(stock.Transport):
    Channel = Channel
    brpop_timeout = _BRPOP_SECONDS
