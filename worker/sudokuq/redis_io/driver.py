"""Run operations on blocking sockets. Safe across threads and forks."""

import os
import time
from collections import defaultdict
from contextlib import suppress
from math import inf
from typing import Any

from redis import ResponseError
from redis.connection import Connection, ConnectionPool, parse_url

from sudokuq.redis_io.failures import REDIS_ERRORS, may_have_moved
from sudokuq.redis_io.options import Verbs, connection_options, pointed_at, verbs_of
from sudokuq.redis_io.pipeline import Trip, plan
from sudokuq.redis_io.primaries import Map, primaries_of
from sudokuq.redis_io.steps import Op, Pause, Send, T, Watch
from sudokuq.redis_url import Address
from sudokuq.settings import Settings


class Driver:
    def __init__(self, settings: Settings) -> None:
        self._options = connection_options(settings, parse_url)
        self._primaries = primaries_of(settings)
        self._verbs = verbs_of(settings)
        self._servers: dict[Address | None, _Server] = {}

    def run(self, op: Op[T]) -> T:
        watcher = _Watcher(self._verbs)
        try:
            step = next(op)
            while True:
                answer = None
                try:
                    if isinstance(step, Pause):
                        watcher.pause(step.seconds)
                    elif isinstance(step, Watch):
                        self._watch(step, watcher)
                    else:
                        answer = self._send(step) if isinstance(step, Send) else self._map()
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
        for server in list(self._servers.values()):
            server.hang_up()

    def _send(self, step: Send) -> list[Any]:
        answers = [None] * len(step.commands)
        for trip in plan(step, self._map()):
            server = self._server(trip.address)
            try:
                trip.sort(server.send(trip), answers)
            except REDIS_ERRORS as error:
                self._blame(server, error)
                raise
        return answers

    def _watch(self, step: Watch, watcher: "_Watcher") -> None:
        server = self._server(self._map()[step.partition])
        try:
            watcher.watch(server, step.channel)
        except REDIS_ERRORS as error:
            self._blame(server, error)
            raise

    def _map(self) -> Map:
        if not (found := self._primaries.known):
            found = self._primaries.find()
            for address in self._servers.copy().keys() - found.values():
                self._servers[address].hang_up()
        return found

    def _server(self, address: Address | None) -> "_Server":
        if address not in self._servers or self._servers[address].is_left:
            self._servers[address] = _Server(address, self._options)
        return self._servers[address]

    def _blame(self, server: "_Server", error: Exception) -> None:
        """Hang up on all its connections: each would cost a failed try of its own."""
        if may_have_moved(error) and not server.is_left:
            server.hang_up()
            self._primaries.doubt(server.address)


class _Server:
    """The idle connections to one address. Going through redis-py's pool for each is slow."""

    def __init__(self, address: Address | None, options: dict[str, Any]) -> None:
        self.address, self.is_left = address, False
        self._pool = ConnectionPool(**pointed_at(address, options))
        self._idle: defaultdict[tuple[int, str], list[tuple[Connection, float]]] = defaultdict(list)

    def send(self, trip: Trip) -> list[Any]:
        connection, checked_at = self.take("commands")
        try:
            checked_at = trip.finish(checked_at)
            connection.send_packed_command(trip.packed())
            replies = [_reply(connection) for _ in trip.commands]
            if wait := trip.wait_on(replies):
                connection.send_command(*wait)
                replies[-1] = _reply(connection)
        except BaseException:
            connection.disconnect()  # Replies may still come. They must not reach another caller.
            raise
        self.keep("commands", connection, checked_at)
        return replies

    def take(self, use: str) -> tuple[Connection, float]:
        """A connection, and when its server was last known to be a primary."""
        try:
            return self._idle[os.getpid(), use].pop()
        except IndexError:
            return self._pool.connection_class(**self._pool.connection_kwargs), inf

    def keep(self, use: str, connection: Connection, checked_at: float = inf) -> None:
        self._idle[os.getpid(), use].append((connection, checked_at))
        if self.is_left:
            self.hang_up()

    def hang_up(self) -> None:
        self.is_left = True
        for idle in list(self._idle.values()):
            with suppress(IndexError):
                while True:
                    idle.pop()[0].disconnect()


def _reply(connection: Connection) -> Any:
    try:
        return connection.read_response()
    except ResponseError as error:
        return error


class _Watcher:
    """One operation's subscription."""

    _server: _Server

    def __init__(self, verbs: Verbs) -> None:
        self._verbs = verbs
        self._connection: Connection | None = None
        self._channel = ""

    def watch(self, server: _Server, channel: str) -> None:
        if self._connection and (server, channel) == (self._server, self._channel):
            return
        self.leave()
        self._server, self._connection, self._channel = server, server.take("news")[0], channel
        self._connection.send_command(self._verbs.subscribe, channel)
        while self._connection.read_response()[0] != self._verbs.subscribe:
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
                self._connection.send_command(self._verbs.unsubscribe, self._channel)
                self._server.keep("news", self._connection)
                self._connection = None
            self.drop()

    def drop(self) -> None:
        """Unsubscribe by hanging up, which waits for nothing."""
        if self._connection:
            self._connection.disconnect()
            self._connection = None
