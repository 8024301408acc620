"""Run operations on blocking sockets. Safe across threads and forks, as redis-py's pool is."""

import os
import time
from collections import defaultdict
from contextlib import suppress
from typing import Any

from redis.connection import Connection, ConnectionPool, parse_url

from sudokuq.settings import Settings
from sudokuq.store.connection import connection_options
from sudokuq.store.steps import REDIS_ERRORS, Op, Send, T, Watch

_NO_LIMIT = 2**31  # A thread holds two connections at most, so threads are the limit.


class Driver:
    def __init__(self, settings: Settings) -> None:
        options = connection_options(settings, parse_url)
        self._pool = ConnectionPool(**{"max_connections": _NO_LIMIT, **options})
        self._spares: defaultdict[int, list[Connection]] = defaultdict(list)  # By process.

    def run(self, op: Op[T]) -> T:
        watcher = _Watcher(self._pool, self._spares[os.getpid()])
        try:
            step = next(op)
            while True:
                answer = None
                try:
                    if isinstance(step, Send):
                        answer = self._execute(step)
                    elif isinstance(step, Watch):
                        watcher.watch(step.channel)
                    else:
                        watcher.pause(step.seconds)
                except REDIS_ERRORS as error:
                    watcher.drop()
                    step = op.throw(error)
                else:
                    step = op.send(answer)
        except StopIteration as stop:
            watcher.leave()
            result: T = stop.value
            return result
        finally:
            watcher.drop()

    def close(self) -> None:
        self._pool.disconnect()

    def _execute(self, step: Send) -> list[Any]:
        connection = self._pool.get_connection()
        try:
            connection.send_packed_command(step.packed())
            return [connection.read_response() for _ in step.commands]
        except BaseException as error:
            if step.leaves_answers(error):
                connection.disconnect()
            raise
        finally:
            self._pool.release(connection)


class _Watcher:
    """One operation's subscription, on a connection that is kept for subscriptions."""

    def __init__(self, pool: ConnectionPool, spares: list[Connection]) -> None:
        self._pool = pool
        self._spares = spares
        self._connection: Connection | None = None
        self._channel = ""

    def watch(self, channel: str) -> None:
        if self._connection and channel == self._channel:
            return
        self.leave()
        try:
            connection = self._spares.pop()
        except IndexError:
            connection = self._pool.get_connection()
        self._connection, self._channel = connection, channel
        connection.send_command("SUBSCRIBE", channel)
        while connection.read_response()[0] != b"subscribe":
            pass  # These were for the connection's last user.

    def pause(self, seconds: float) -> None:
        if not self._connection:
            time.sleep(seconds)
            return
        try:
            while self._connection.can_read(seconds):
                self._connection.read_response()
                seconds = 0
        except REDIS_ERRORS:
            self.drop()

    def leave(self) -> None:
        """Unsubscribe, without waiting for the answer: the caller has a result to get on with."""
        if self._connection:
            with suppress(*REDIS_ERRORS):
                self._connection.send_command("UNSUBSCRIBE", self._channel)
                self._spares.append(self._connection)
                self._connection = None
            self.drop()

    def drop(self) -> None:
        """Unsubscribe by hanging up, which waits for nothing."""
        if self._connection:
            self._connection.disconnect()
            self._pool.release(self._connection)
            self._connection = None
