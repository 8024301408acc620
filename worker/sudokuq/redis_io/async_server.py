"""One event loop's connections to one address."""

import asyncio
from contextlib import suppress
from math import inf
from typing import Any

from redis import exceptions
from redis.asyncio.connection import AbstractConnection, ConnectionPool

from sudokuq.redis_io.failures import REDIS_ERRORS
from sudokuq.redis_io.listener import Listener
from sudokuq.redis_io.options import Verbs, pointed_at
from sudokuq.redis_io.pipeline import Trip
from sudokuq.redis_url import Address

_CONNECTIONS = 16


class AsyncServer:
    def __init__(self, address: Address | None, options: dict[str, Any], timeout: float) -> None:
        self.address, self.is_left = address, False
        self._timeout = timeout
        self._pool = ConnectionPool(**pointed_at(address, options))
        # Each with when its server was last known to be a primary.
        self._idle: list[tuple[AbstractConnection, float]] = []
        self._turns = asyncio.Semaphore(_CONNECTIONS)
        self._answers = 0
        self._listener: Listener | None = None

    async def send(self, trip: Trip) -> list[Any]:
        await self._take_turn()
        try:
            if self.is_left:
                raise exceptions.ConnectionError("its connections have failed")
            return await self._send(trip)
        finally:
            self._turns.release()

    def listener(self, verbs: Verbs) -> Listener:
        if not self._listener or self._listener.broken:
            # It is silent for long stretches, and only its own reader may read from it.
            connection = self._connect(socket_timeout=None, health_check_interval=0)
            self._listener = Listener(connection, verbs)
        return self._listener

    async def hang_up(self, nowait: bool = True) -> None:
        self.is_left = True
        if self._listener:
            await self._listener.close()
        while self._idle:
            with suppress(*REDIS_ERRORS):
                await self._idle.pop()[0].disconnect(nowait=nowait)

    def _connect(self, **options: Any) -> AbstractConnection:
        return self._pool.connection_class(**self._pool.connection_kwargs | options)

    async def _take_turn(self) -> None:
        """Wait for a connection while Redis is answering others: a long line is no outage."""
        while True:
            answers = self._answers
            with suppress(TimeoutError):
                async with asyncio.timeout(self._timeout):
                    await self._turns.acquire()
                    return
            if answers == self._answers:
                raise exceptions.TimeoutError("no connection is answering")

    async def _send(self, trip: Trip) -> list[Any]:
        connection, checked_at = self._idle.pop() if self._idle else (self._connect(), inf)
        try:
            checked_at = trip.finish(checked_at)
            await connection.send_packed_command(trip.packed())
            replies = [await _reply(connection) for _ in trip.commands]
            if wait := trip.wait_on(replies):
                await connection.send_command(*wait)
                replies[-1] = await _reply(connection)
        except BaseException:
            await connection.disconnect(nowait=True)  # Its replies must not reach another caller.
            raise
        self._answers += 1
        self._idle.append((connection, checked_at))
        if self.is_left:
            await self.hang_up()
        return replies


async def _reply(connection: AbstractConnection) -> Any:
    try:
        return await connection.read_response()
    except exceptions.ResponseError as error:
        return error
