"""One Redis connection that carries the subscriptions of all waiters on an event loop."""

import asyncio
from collections import deque
from contextlib import suppress

from redis import exceptions
from redis.asyncio.connection import AbstractConnection

from sudokuq.redis_io.failures import REDIS_ERRORS
from sudokuq.redis_io.options import Verbs


class Listener:
    """Lives as long as its connection. When that breaks it wakes everyone, and is replaced."""

    def __init__(self, connection: AbstractConnection, verbs: Verbs) -> None:
        self._connection, self._verbs = connection, verbs
        self._waiters: dict[bytes, set[asyncio.Event]] = {}
        self._confirmations: deque[asyncio.Event] = deque()
        self._outbox: asyncio.Queue[tuple[bytes, bytes]] = asyncio.Queue()
        self._error: BaseException = exceptions.ConnectionError("the subscription was closed")
        self._task = asyncio.create_task(self._serve())
        self._task.add_done_callback(self._wake_everyone)

    @property
    def broken(self) -> bool:
        return self._task.done()

    async def add(self, channel: bytes, news: asyncio.Event, timeout: float) -> None:
        """Set `news` at each message on `channel`. Returns once Redis has confirmed."""
        confirmed = asyncio.Event()
        self._waiters.setdefault(channel, set()).add(news)
        # Redis confirms every SUBSCRIBE, a repeated one too, and in order.
        self._confirmations.append(confirmed)
        self._outbox.put_nowait((self._verbs.subscribe, channel))
        try:
            async with asyncio.timeout(timeout):
                await confirmed.wait()
        except TimeoutError:
            self._task.cancel()
            raise exceptions.TimeoutError("no answer to SUBSCRIBE") from None
        if self.broken:
            raise self._error

    def remove(self, channel: bytes, news: asyncio.Event) -> None:
        self._waiters[channel].discard(news)
        if not self._waiters[channel]:
            del self._waiters[channel]
            self._outbox.put_nowait((self._verbs.unsubscribe, channel))

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _serve(self) -> None:
        try:
            await self._connection.connect()
            async with asyncio.TaskGroup() as both:
                both.create_task(self._write())
                both.create_task(self._read())
        except* REDIS_ERRORS as errors:
            self._error = errors.exceptions[0]
        finally:
            with suppress(*REDIS_ERRORS):
                await self._connection.disconnect(nowait=True)

    async def _write(self) -> None:
        while True:
            commands = [await self._outbox.get()]
            commands += [self._outbox.get_nowait() for _ in range(self._outbox.qsize())]
            await self._connection.send_packed_command(self._connection.pack_commands(commands))

    async def _read(self) -> None:
        while True:
            kind, channel, _ = await self._connection.read_response()
            if kind == self._verbs.subscribe:
                self._confirmations.popleft().set()
            elif kind == self._verbs.message:
                for news in self._waiters.get(channel, ()):
                    news.set()

    def _wake_everyone(self, _: object) -> None:
        for events in (self._confirmations, *self._waiters.values()):
            for event in events:
                event.set()
