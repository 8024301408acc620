"""kombu's Redis transport, changed in three ways.

It connects as the store does, screens each message, and puts a held one back at the head.
"""

from contextlib import suppress
from queue import Empty
from typing import Any

from kombu.transport import redis as stock
from redis.connection import Connection, parse_url

from sudokuq.errors import SudokuqError
from sudokuq.queue.envelopes import ORIGINAL, BrokenMessage, screen
from sudokuq.queue.runtime import set_aside, settings
from sudokuq.store.connection import connection_options
from sudokuq.store.keys import QUEUES

_BRPOP_SECONDS = 1


class Channel(stock.Channel):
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
        with self.conn_or_acquire() as client:
            client.rpush(queue, text)


class Transport(stock.Transport):
    Channel = Channel
    brpop_timeout = _BRPOP_SECONDS
