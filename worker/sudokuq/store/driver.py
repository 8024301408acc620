"""Run operations on blocking sockets. Safe across threads and forks, as redis-py's pool is."""

import time
from contextlib import suppress
from typing import Any

from redis import ResponseError
from redis.connection import Connection, ConnectionPool, parse_url

from sudokuq.settings import Settings
from sudokuq.store.connection import connection_options
from sudokuq.store.steps import REDIS_ERRORS, Command, Op, T, Watch

_NO_LIMIT = 2**31  # A thread holds two connections at most, so threads are the limit.


class Driver:
    def __init__(self, settings: Settings) -> None:
        options = connection_options(settings, parse_url)
        self._pool = ConnectionPool(**{"max_connections": _NO_LIMIT, **options})

    def run(self, op: Op[T]) -> T:
        watcher = _Watcher(self._pool)
        try:
            step = next(op)
            while True:
                answer = None
                try:
                    if isinstance(step, Command):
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

    def _execute(self, command: Command) -> Any:
        connection = self._pool.get_connection()
        try:
            connection.send_command(*command.words)
            return connection.read_response()
        except ResponseError:
            raise
        except BaseException:
            connection.disconnect()  # Its answer must not reach the next caller.
            raise
        finally:
            self._pool.release(connection)


class _Watcher:
    """One operation's subscription, on a connection borrowed from the pool."""

    def __init__(self, pool: ConnectionPool) -> None:
        self._pool = pool
        self._connection: Connection | None = None
        self._channel = ""

    def watch(self, channel: str) -> None:
        if self._connection and channel == self._channel:
            return
        self.leave()
        self._connection, self._channel = self._pool.get_connection(), channel
        self._confirm(self._connection, "subscribe")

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
        """Unsubscribe, and hand the connection back ready for use."""
        if self._connection:
            with suppress(*REDIS_ERRORS):
                self._confirm(self._connection, "unsubscribe")
                self._pool.release(self._connection)
                self._connection = None
            self.drop()

    def drop(self) -> None:
        """Unsubscribe by hanging up, which waits for nothing."""
        if self._connection:
            self._connection.disconnect()
            self._pool.release(self._connection)
            self._connection = None

    def _confirm(self, connection: Connection, verb: str) -> None:
        connection.send_command(verb, self._channel)
        while connection.read_response()[0] != verb.encode():
            pass
