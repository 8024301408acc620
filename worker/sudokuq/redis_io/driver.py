"""Run operations on blocking sockets. A driver may be shared by threads and across forks.

An operation is a generator that yields steps, such as `Send`, in place of doing I/O (steps.py).
"""

import os
import time
from collections import defaultdict
from contextlib import suppress
from typing import Any, Literal, TypeAlias

from redis import ResponseError
from redis.connection import Connection, ConnectionPool, parse_url

from sudokuq.redis_io.failures import REDIS_ERRORS, primary_may_have_changed
from sudokuq.redis_io.options import PubSubNames, connection_options, pubsub_names, with_address
from sudokuq.redis_io.pipeline import Pipeline, pipelines_for
from sudokuq.redis_io.primaries import Addresses, Primaries, primaries_of
from sudokuq.redis_io.steps import (
    FindPrimaries,
    Operation,
    Reconnect,
    Send,
    Sleep,
    Step,
    Subscribe,
    T,
)
from sudokuq.redis_url import Address
from sudokuq.settings import Settings

_Purpose: TypeAlias = Literal["commands", "subscriptions"]


class Driver:
    def __init__(self, settings: Settings, primaries: Primaries | None = None) -> None:
        self._options = connection_options(settings, parse_url)
        self._primaries = primaries or primaries_of(settings)
        self._pubsub_names = pubsub_names(settings)
        self._pools: dict[Address | None, _Pool] = {}

    def run(self, operation: Operation[T]) -> T:
        """Perform the operation's steps until it returns."""
        subscription = _Subscription(self._pubsub_names)
        try:
            step = next(operation)
            while True:
                try:
                    result = self._perform(step, subscription)
                except REDIS_ERRORS as error:
                    subscription.disconnect()
                    step = operation.throw(error)
                else:
                    step = operation.send(result)
        except StopIteration as stop:
            subscription.unsubscribe()
            value: T = stop.value
            return value
        finally:
            subscription.disconnect()

    def close(self) -> None:
        for pool in list(self._pools.values()):
            pool.close()

    def _perform(self, step: Step, subscription: "_Subscription") -> Any:
        if isinstance(step, Sleep):
            return subscription.sleep(step.seconds)
        if isinstance(step, FindPrimaries):
            self._primaries.expire(step.max_age)
        primaries, pool = self._primaries.known or self._find_primaries(), None
        try:
            if isinstance(step, Send):
                replies = [None] * len(step.commands)
                for pipeline in pipelines_for(step, primaries):
                    pool = self._pool_for(pipeline.address)
                    pipeline.deliver(pool.execute(pipeline), replies)
                return replies
            if isinstance(step, Subscribe):
                pool = self._pool_for(primaries[step.partition])
                return subscription.subscribe(pool, step.channel)
            if isinstance(step, Reconnect):
                self._leave(self._pool_for(primaries[step.partition]))
            return primaries
        except REDIS_ERRORS as error:
            if pool and not pool.is_closed and primary_may_have_changed(error):
                self._leave(pool)
            raise

    def _leave(self, pool: "_Pool") -> None:
        pool.close()  # Otherwise each of its connections would fail once more.
        self._primaries.note_failure(pool.address)

    def _find_primaries(self) -> Addresses:
        primaries = self._primaries.find()
        for former_primary in self._pools.copy().keys() - primaries.values():
            self._pools[former_primary].close()
        return primaries

    def _pool_for(self, address: Address | None) -> "_Pool":
        if address not in self._pools or self._pools[address].is_closed:
            self._pools[address] = _Pool(address, self._options)
        return self._pools[address]


class _Pool:
    """The idle connections to one server.

    redis-py's pool is only used to make them. At each use it would lock, poll the socket and record
    metrics, which slows a single job measurably: docs/performance.md has the figure.
    """

    def __init__(self, address: Address | None, options: dict[str, Any]) -> None:
        self.address, self.is_closed = address, False
        self._factory = ConnectionPool(**with_address(options, address))
        # These are kept by process ID, so that a forked child never uses its parent's sockets.
        self._idle: defaultdict[tuple[int, _Purpose], list[Connection]] = defaultdict(list)
        # When each connection last checked that its server is still a primary.
        self._role_checked_at: dict[Connection, float] = {}

    def execute(self, pipeline: Pipeline) -> list[Any]:
        """Send the pipeline and return its replies, with errors as exception objects among them."""
        connection = self.take("commands")
        role_checked_at = pipeline.add_role_check(self._role_checked_at.pop(connection, None))
        try:
            connection.send_packed_command(pipeline.packed())
            replies = [_read_reply(connection) for _ in pipeline.commands]
        except BaseException:
            connection.disconnect()  # Replies may still come, and must not reach another caller.
            raise
        self._role_checked_at[connection] = role_checked_at
        self.release("commands", connection)
        return replies

    def take(self, purpose: _Purpose) -> Connection:
        try:
            return self._idle[os.getpid(), purpose].pop()
        except IndexError:
            new: Connection = self._factory.connection_class(**self._factory.connection_kwargs)
            return new

    def release(self, purpose: _Purpose, connection: Connection) -> None:
        self._idle[os.getpid(), purpose].append(connection)
        if self.is_closed:
            self.close()

    def close(self) -> None:
        """Disconnect the idle connections now, and the others when they are released."""
        self.is_closed = True
        for idle in list(self._idle.values()):
            with suppress(IndexError):  # Other threads may be taking from the list too.
                while True:
                    idle.pop().disconnect()


def _read_reply(connection: Connection) -> Any:
    try:
        return connection.read_response()
    except ResponseError as error:
        return error


class _Subscription:
    """One operation's subscription, if it has one, on a connection of its own."""

    _pool: _Pool

    def __init__(self, names: PubSubNames) -> None:
        self._names = names
        self._connection: Connection | None = None
        self._channel = ""

    def subscribe(self, pool: _Pool, channel: str) -> None:
        """Subscribe, and return once Redis has confirmed."""
        if self._connection and (pool, channel) == (self._pool, self._channel):
            return
        self.unsubscribe()
        self._pool, self._connection, self._channel = pool, pool.take("subscriptions"), channel
        self._connection.send_command(self._names.subscribe, channel)
        while self._connection.read_response()[0] != self._names.subscribe:
            pass  # Skip what was sent to the connection's previous user.

    def sleep(self, seconds: float) -> None:
        """Sleep until the time is up, a message arrives, or the connection breaks."""
        if not self._connection:
            time.sleep(seconds)
            return
        try:
            while self._connection.can_read(seconds):
                self._connection.read_response()
                seconds = 0
        except REDIS_ERRORS:
            self.disconnect()

    def unsubscribe(self) -> None:
        """Unsubscribe and release the connection, without making the caller wait for the reply."""
        if self._connection:
            with suppress(*REDIS_ERRORS):
                self._connection.send_command(self._names.unsubscribe, self._channel)
                self._pool.release("subscriptions", self._connection)
                self._connection = None
            self.disconnect()

    def disconnect(self) -> None:
        if self._connection:
            self._connection.disconnect()
            self._connection = None
