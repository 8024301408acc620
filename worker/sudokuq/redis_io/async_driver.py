"""Run operations on an event loop. However many are waiting, they share a few connections."""

import asyncio
import os
from contextlib import suppress
from typing import Any

from redis.asyncio.connection import parse_url

from sudokuq.errors import Unavailable
from sudokuq.redis_io.async_server import AsyncServer
from sudokuq.redis_io.failures import REDIS_ERRORS, may_have_moved
from sudokuq.redis_io.listener import Listener
from sudokuq.redis_io.options import connection_options, verbs_of
from sudokuq.redis_io.pipeline import plan
from sudokuq.redis_io.primaries import Map, Primaries, primaries_of
from sudokuq.redis_io.steps import Op, Pause, Send, T, Watch
from sudokuq.redis_url import Address
from sudokuq.settings import Settings


class AsyncDriver:
    """Sockets belong to one loop in one process, so each of those gets its own."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._options = connection_options(settings, parse_url)
        self._primaries = primaries_of(settings)
        self._sockets: dict[tuple[int, asyncio.AbstractEventLoop], _Sockets] = {}

    async def run(self, op: Op[T]) -> T:
        sockets, watcher = self._own_sockets(), _Watcher()
        cancellations = _cancellations()
        try:
            step = next(op)
            while True:
                # redis-py sends through `wait_for`, which before Python 3.12 can swallow one.
                if _cancellations() > cancellations:
                    raise asyncio.CancelledError
                answer: Any = None
                try:
                    if isinstance(step, Pause):
                        await watcher.pause(step.seconds)
                    elif isinstance(step, Watch):
                        await sockets.watch(step, watcher)
                    elif isinstance(step, Send):
                        answer = await sockets.send(step)
                    else:
                        answer = await sockets.map()
                except REDIS_ERRORS as error:
                    watcher.leave()
                    step = op.throw(error)
                else:
                    step = op.send(answer)
        except StopIteration as stop:
            result: T = stop.value
            return result
        finally:
            watcher.leave()

    async def close(self) -> None:
        if sockets := self._sockets.pop((os.getpid(), asyncio.get_running_loop()), None):
            await sockets.close()

    def _own_sockets(self) -> "_Sockets":
        owner = (os.getpid(), asyncio.get_running_loop())
        if owner not in self._sockets:
            for other in [other for other in list(self._sockets) if other[1].is_closed()]:
                self._sockets.pop(other, None)
            self._sockets[owner] = _Sockets(self._primaries, self._options, self._settings)
        return self._sockets[owner]


def _cancellations() -> int:
    task = asyncio.current_task()
    return task.cancelling() if task else 0


class _Sockets:
    def __init__(self, primaries: Primaries, options: dict[str, Any], settings: Settings) -> None:
        self._primaries, self._options = primaries, options
        self._timeout, self._verbs = settings.timeout, verbs_of(settings)
        self._servers: dict[Address | None, AsyncServer] = {}
        self._finding: asyncio.Task[Map] | None = None
        self._closed = False

    async def send(self, step: Send) -> list[Any]:
        answers = [None] * len(step.commands)
        for trip in plan(step, await self.map()):
            server = self._server(trip.address)
            try:
                trip.sort(await server.send(trip), answers)
            except REDIS_ERRORS as error:
                await self._blame(server, error)
                raise
        return answers

    async def watch(self, step: Watch, watcher: "_Watcher") -> None:
        server = self._server((await self.map())[step.partition])
        try:
            await watcher.watch(server.listener(self._verbs), step.channel.encode(), self._timeout)
        except REDIS_ERRORS as error:
            await self._blame(server, error)
            raise

    async def map(self) -> Map:
        """However many operations need it, one thread asks."""
        if known := self._primaries.known:
            return known
        if not self._finding or self._finding.done():
            self._finding = asyncio.create_task(self._find())
        return await asyncio.shield(self._finding)

    async def close(self) -> None:
        self._closed = True
        for server in self._servers.values():
            await server.hang_up(nowait=False)

    async def _find(self) -> Map:
        found = await asyncio.to_thread(self._primaries.find)
        for address in self._servers.keys() - found.values():
            await self._servers[address].hang_up()
        return found

    def _server(self, address: Address | None) -> AsyncServer:
        if self._closed:
            raise Unavailable("the client was closed during this call")
        if address not in self._servers or self._servers[address].is_left:
            self._servers[address] = AsyncServer(address, self._options, self._timeout)
        return self._servers[address]

    async def _blame(self, server: AsyncServer, error: Exception) -> None:
        if may_have_moved(error) and not server.is_left:
            self._primaries.doubt(server.address)
            await server.hang_up()


class _Watcher:
    """One operation's subscription."""

    def __init__(self) -> None:
        self._listener: Listener | None = None
        self._channel = b""
        self._news = asyncio.Event()

    async def watch(self, listener: Listener, channel: bytes, timeout: float) -> None:
        if (listener, channel) == (self._listener, self._channel):
            return
        self.leave()
        self._listener, self._channel = listener, channel
        await listener.add(channel, self._news, timeout)

    async def pause(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._news.wait()
        self._news.clear()

    def leave(self) -> None:
        if self._listener:
            self._listener.remove(self._channel, self._news)
            self._listener = None
