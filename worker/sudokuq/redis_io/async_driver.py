"""Run operations on Redis from an event loop. However many run at once, they share connections."""

import asyncio
from contextlib import suppress
from typing import Any

from redis import exceptions
from redis.asyncio.connection import AbstractConnection, ConnectionPool, parse_url

from sudokuq.errors import Unavailable
from sudokuq.operations import AsyncDriver, AsyncSession, PerLoop, Step
from sudokuq.redis_io.failures import REDIS_ERRORS, primary_may_have_changed
from sudokuq.redis_io.listener import AsyncSubscription, Listener
from sudokuq.redis_io.options import PubSubNames, connection_options, pubsub_names, with_address
from sudokuq.redis_io.pipeline import Pipeline, channels_by_server, pipelines_for
from sudokuq.redis_io.primaries import Addresses, Primaries, primaries_of
from sudokuq.redis_io.steps import FindPrimaries, Listen, Reconnect, Send, Subscribe
from sudokuq.redis_url import Address
from sudokuq.settings import Settings

_CONNECTIONS_PER_SERVER = 16
_SECONDS_TO_CLOSE = 0.1  # A server that hangs would never acknowledge the end of TLS.


class AsyncRedisDriver(AsyncDriver):
    """A driver for any number of event loops and processes. Each gets its own sockets."""

    def __init__(self, settings: Settings) -> None:
        options, primaries = connection_options(settings, parse_url), primaries_of(settings)
        self._by_loop = PerLoop(lambda: _LoopDriver(primaries, options, settings))

    async def close(self) -> None:
        if driver := self._by_loop.pop():
            await driver.close()

    def _new_session(self) -> AsyncSession:
        return _RedisSession(self._by_loop.get())


class _RedisSession(AsyncSession):
    errors = REDIS_ERRORS

    def __init__(self, driver: "_LoopDriver") -> None:
        self._driver, self._subscription = driver, AsyncSubscription()

    async def perform(self, step: Step) -> Any:
        return await self._driver.perform(step, self._subscription)

    async def close(self) -> None:
        self._subscription.unsubscribe()


class _LoopDriver:
    """Performs steps on the connections of one event loop."""

    def __init__(self, primaries: Primaries, options: dict[str, Any], settings: Settings) -> None:
        self._primaries, self._options = primaries, options
        self._timeout, self._pubsub_names = settings.timeout, pubsub_names(settings)
        self._pools: dict[Address | None, _AsyncPool] = {}
        self._lookup: asyncio.Task[Addresses] | None = None
        self._is_closed = False

    async def perform(self, step: Step, subscription: AsyncSubscription) -> Any:
        if isinstance(step, Listen):
            return await subscription.listen(step.seconds)
        if isinstance(step, FindPrimaries):
            self._primaries.expire(step.max_age)
        primaries, pool = self._primaries.known or await self._share_lookup(), None
        try:
            if isinstance(step, Send):
                replies = [None] * len(step.commands)
                for pipeline in pipelines_for(step, primaries):
                    pool = self._pool_for(pipeline.address)
                    pipeline.deliver(await pool.execute(pipeline), replies)
                return replies
            if isinstance(step, Subscribe):
                wanted = channels_by_server(step, primaries, self._pool_for)
                listeners = [each.listener(self._pubsub_names) for each in wanted]
                if dict(zip(listeners, wanted.values(), strict=True)) == subscription.channels:
                    return False
                subscription.unsubscribe()
                for listener, pool in zip(listeners, wanted, strict=True):
                    await subscription.add(listener, wanted[pool], self._timeout)
                return True
            if isinstance(step, Reconnect):
                await self._leave(self._pool_for(primaries[step.partition]))
            return primaries
        except REDIS_ERRORS as error:
            subscription.unsubscribe()
            if pool and not pool.is_closed and primary_may_have_changed(error):
                await self._leave(pool)
            raise

    async def _leave(self, pool: "_AsyncPool") -> None:
        self._primaries.note_failure(pool.address)
        await pool.close()  # Otherwise each of its connections would fail once more.

    async def close(self) -> None:
        self._is_closed = True
        for pool in self._pools.values():
            await pool.close()

    async def _share_lookup(self) -> Addresses:
        """Look up the primaries in one thread, however many operations are waiting for them."""
        if not self._lookup or self._lookup.done():
            self._lookup = asyncio.create_task(self._find_primaries())
        return await asyncio.shield(self._lookup)

    async def _find_primaries(self) -> Addresses:
        primaries = await asyncio.to_thread(self._primaries.find)
        for former_primary in self._pools.keys() - primaries.values():
            await self._pools[former_primary].close()
        return primaries

    def _pool_for(self, address: Address | None) -> "_AsyncPool":
        if self._is_closed:
            raise Unavailable("the client was closed during this call")
        if address not in self._pools or self._pools[address].is_closed:
            self._pools[address] = _AsyncPool(address, self._options)
        return self._pools[address]


class _AsyncPool:
    """The connections to one server: a few for commands, and one for all subscriptions.

    As in pool.py, redis-py's pool is only used to make them. Their timeouts are applied here, since
    redis-py would start a task for each send.
    """

    def __init__(self, address: Address | None, options: dict[str, Any]) -> None:
        self.address, self.is_closed = address, False
        self._timeout = options["socket_timeout"]
        self._factory = ConnectionPool(**with_address(options | {"socket_timeout": None}, address))
        # Each idle connection, and when it last checked that its server is still a primary.
        self._idle: list[tuple[AbstractConnection, float | None]] = []
        # Operations queue here with no timeout, since a long queue is not an outage. In an outage
        # the ones in front time out and close the pool, and then the rest fail at once.
        self._free_connections = asyncio.Semaphore(_CONNECTIONS_PER_SERVER)
        self._listener: Listener | None = None

    async def execute(self, pipeline: Pipeline) -> list[Any]:
        """Send the pipeline and return its replies, with errors as exception objects among them."""
        async with self._free_connections:
            if self.is_closed:
                raise exceptions.ConnectionError("its connections have failed")
            connection, checked_at = self._idle.pop() if self._idle else (self._new(), None)
            checked_at = pipeline.add_role_check(checked_at)
            try:
                replies = await self._exchange(connection, pipeline)
            except BaseException:
                # Replies may still come, and must not reach another caller.
                await connection.disconnect(nowait=True)
                raise
            if self.is_closed:
                await connection.disconnect(nowait=True)
            else:
                self._idle.append((connection, checked_at))
            return replies

    def listener(self, names: PubSubNames) -> Listener:
        if not self._listener or self._listener.is_broken:
            # Only the listener may read from its connection, so it has no health checks.
            self._listener = Listener(self._new(health_check_interval=0), names)
        return self._listener

    async def close(self) -> None:
        """Disconnect the idle connections now, and the others when they are released."""
        self.is_closed = True
        if self._listener:
            await self._listener.close()
        while self._idle:
            with suppress(*REDIS_ERRORS):
                async with asyncio.timeout(_SECONDS_TO_CLOSE):
                    await self._idle.pop()[0].disconnect()

    def _new(self, **options: Any) -> AbstractConnection:
        return self._factory.connection_class(**self._factory.connection_kwargs | options)

    async def _exchange(self, connection: AbstractConnection, pipeline: Pipeline) -> list[Any]:
        """Send the commands, and allow each reply one timeout."""
        now, replies = asyncio.get_running_loop().time, []
        try:
            async with asyncio.timeout(self._timeout) as timeout:
                await connection.send_packed_command(pipeline.packed())
                for _ in pipeline.commands:
                    replies.append(await _read_reply(connection))
                    timeout.reschedule(now() + self._timeout)
                return replies
        except TimeoutError:
            raise exceptions.TimeoutError("Timeout reading from socket") from None


async def _read_reply(connection: AbstractConnection) -> Any:
    try:
        return await connection.read_response()
    except exceptions.ResponseError as error:
        return error
