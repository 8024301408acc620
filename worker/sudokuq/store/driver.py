"""Run operations on blocking sockets. Safe across threads and forks."""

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
        self._for_commands, self._for_news = _Spares(self._pool), _Spares(self._pool)

    def run(self, op: Op[T]) -> T:
        watcher = _Watcher(self._for_news)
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
        connection = self._for_commands.take()
        try:
            connection.send_packed_command(step.packed())
            answers = [connection.read_response() for _ in step.commands]
        except BaseException as error:
            spares = self._for_commands
            (spares.drop if step.leaves_answers(error) else spares.keep)(connection)
            raise
        self._for_commands.keep(connection)
        return answers


class _Spares:
    """Connections that worked when last used. Going through the pool is slow."""

    def __init__(self, pool: ConnectionPool) -> None:
        self._pool = pool
        self._by_process: defaultdict[int, list[Connection]] = defaultdict(list)

    def take(self) -> Connection:
        try:
            return self._by_process[os.getpid()].pop()
        except IndexError:
            return self._pool.get_connection()

    def keep(self, connection: Connection) -> None:
        self._by_process[os.getpid()].append(connection)

    def drop(self, connection: Connection) -> None:
        """Hang up on it, and on the others too: each would cost a failed try if Redis had gone."""
        with suppress(IndexError):
            while True:
                connection.disconnect()
                self._pool.release(connection)
                connection = self._by_process[os.getpid()].pop()


class _Watcher:
    """One operation's subscription."""

    def __init__(self, spares: _Spares) -> None:
        self._spares = spares
        self._connection: Connection | None = None
        self._channel = ""

    def watch(self, channel: str) -> None:
        if self._connection and channel == self._channel:
            return
        self.leave()
        self._connection, self._channel = self._spares.take(), channel
        self._connection.send_command("SUBSCRIBE", channel)
        while self._connection.read_response()[0] != b"subscribe":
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
                self._spares.keep(self._connection)
                self._connection = None
            self.drop()

    def drop(self) -> None:
        """Unsubscribe by hanging up, which waits for nothing."""
        if self._connection:
            self._spares.drop(self._connection)
            self._connection = None
