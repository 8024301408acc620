"""Run operations on an event loop. However many are waiting, they share a few connections."""

import asyncio
import os
from contextlib import suppress
from typing import Any

from redis import exceptions
from redis.asyncio.connection import ConnectionPool, parse_url

from sudokuq.errors import Unavailable
from sudokuq.settings import Settings
from sudokuq.store.connection import connection_options
from sudokuq.store.listener import Listener
from sudokuq.store.steps import REDIS_ERRORS, Op, Send, T, Watch

_CONNECTIONS = 16


class AsyncDriver:
    """Sockets belong to one loop in one process, so each of those gets its own."""

    def __init__(self, settings: Settings) -> None:
        self._timeout = settings.timeout
        self._options = connection_options(settings, parse_url)
        self._sockets: dict[tuple[int, asyncio.AbstractEventLoop], _Sockets] = {}

    async def run(self, op: Op[T]) -> T:
        sockets = self._own_sockets()
        watcher = _Watcher(sockets)
        try:
            step = next(op)
            while True:
                answer = None
                try:
                    if isinstance(step, Send):
                        answer = await sockets.execute(step)
                    elif isinstance(step, Watch):
                        await watcher.watch(step.channel)
                    else:
                        await watcher.pause(step.seconds)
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
            self._sockets[owner] = _Sockets(self._options, self._timeout)
        return self._sockets[owner]


class _Sockets:
    def __init__(self, options: dict[str, Any], timeout: float) -> None:
        self.timeout = timeout
        self._pool = ConnectionPool(**options)
        self._turns = asyncio.Semaphore(_CONNECTIONS)
        self._answers = 0
        self._closed = False
        self._listener: Listener | None = None

    async def execute(self, step: Send) -> list[Any]:
        await self._take_turn()
        try:
            self._check_open()
            return await self._send(step)
        finally:
            self._turns.release()

    def listener(self) -> Listener:
        self._check_open()
        if not self._listener or self._listener.broken:
            # It is silent for long stretches, and only its own reader may read from it.
            quiet: dict[str, Any] = {"socket_timeout": None, "health_check_interval": 0}
            options = self._pool.connection_kwargs | quiet
            self._listener = Listener(self._pool.connection_class(**options))
        return self._listener

    async def close(self) -> None:
        self._closed = True
        if self._listener:
            await self._listener.close()
        await self._pool.disconnect()

    def _check_open(self) -> None:
        if self._closed:
            raise Unavailable("the client was closed during this call")

    async def _take_turn(self) -> None:
        """Wait for a connection while Redis is answering others: a long line is no outage."""
        while True:
            answers = self._answers
            with suppress(TimeoutError):
                async with asyncio.timeout(self.timeout):
                    await self._turns.acquire()
                    return
            if answers == self._answers:
                raise exceptions.TimeoutError("no connection is answering")

    async def _send(self, step: Send) -> list[Any]:
        connection = await self._pool.get_connection()
        try:
            await connection.send_packed_command(step.packed())
            answers = [await connection.read_response() for _ in step.commands]
        except BaseException as error:
            if step.leaves_answers(error):
                await connection.disconnect(nowait=True)
            raise
        finally:
            await self._pool.release(connection)
        self._answers += 1
        return answers


class _Watcher:
    """One operation's subscription."""

    def __init__(self, sockets: _Sockets) -> None:
        self._sockets = sockets
        self._listener: Listener | None = None
        self._channel = b""
        self._news = asyncio.Event()

    async def watch(self, channel: str) -> None:
        if self._listener and not self._listener.broken and channel.encode() == self._channel:
            return
        self.leave()
        self._listener, self._channel = self._sockets.listener(), channel.encode()
        await self._listener.add(self._channel, self._news, self._sockets.timeout)

    async def pause(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._news.wait()
        self._news.clear()

    def leave(self) -> None:
        if self._listener:
            self._listener.remove(self._channel, self._news)
            self._listener = None
