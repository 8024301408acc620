"""One Redis connection that carries the subscriptions of all operations on an event loop."""

import asyncio
from collections import deque
from contextlib import suppress

from redis import exceptions
from redis.asyncio.connection import AbstractConnection

from sudokuq.redis_io.failures import REDIS_ERRORS
from sudokuq.redis_io.options import PubSubNames


class Listener:
    """Sets an event for each subscriber whenever a message arrives on its channel.

    When the connection breaks, it sets every event, so that subscribers check Redis again and
    subscribe on a new listener. redis-py's PubSub would reconnect silently, and lose messages.
    """

    def __init__(self, connection: AbstractConnection, names: PubSubNames) -> None:
        self._connection, self._names = connection, names
        self._subscribers: dict[bytes, set[asyncio.Event]] = {}
        self._confirmations: deque[asyncio.Event] = deque()
        self._outbox: asyncio.Queue[tuple[bytes, bytes]] = asyncio.Queue()
        self._error: BaseException = exceptions.ConnectionError("the subscription was closed")
        self._task = asyncio.create_task(self._serve())
        self._task.add_done_callback(self._wake_everyone)

    @property
    def is_broken(self) -> bool:
        return self._task.done()

    async def add(self, channel: bytes, notified: asyncio.Event, timeout: float) -> None:
        """Have `notified` set at each message on `channel`. Returns once Redis has confirmed."""
        confirmed = asyncio.Event()
        self._subscribers.setdefault(channel, set()).add(notified)
        # Redis confirms every SUBSCRIBE, even a repeated one, and does so in order.
        self._confirmations.append(confirmed)
        self._outbox.put_nowait((self._names.subscribe, channel))
        try:
            async with asyncio.timeout(timeout):
                await confirmed.wait()
        except TimeoutError:
            self._task.cancel()
            raise exceptions.TimeoutError("no answer to SUBSCRIBE") from None
        if self.is_broken:
            raise self._error

    def remove(self, channel: bytes, notified: asyncio.Event) -> None:
        self._subscribers[channel].discard(notified)
        if not self._subscribers[channel]:
            del self._subscribers[channel]
            self._outbox.put_nowait((self._names.unsubscribe, channel))

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _serve(self) -> None:
        try:
            await self._connection.connect()
            async with asyncio.TaskGroup() as group:
                group.create_task(self._write())
                group.create_task(self._read())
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
            if kind == self._names.subscribe:
                self._confirmations.popleft().set()
            elif kind == self._names.message:
                for notified in self._subscribers.get(channel, ()):
                    notified.set()

    def _wake_everyone(self, _: object) -> None:
        for events in (self._confirmations, *self._subscribers.values()):
            for event in events:
                event.set()


class Subscription:
    """One operation's subscription, if it has one."""

    def __init__(self) -> None:
        self._listener: Listener | None = None
        self._channel = b""
        self._notified = asyncio.Event()

    async def subscribe(self, listener: Listener, channel: bytes, timeout: float) -> None:
        if (listener, channel) == (self._listener, self._channel):
            return
        self.unsubscribe()
        self._listener, self._channel = listener, channel
        await listener.add(channel, self._notified, timeout)

    async def sleep(self, seconds: float) -> None:
        """Sleep until the time is up, a message arrives, or the connection breaks."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._notified.wait()
        self._notified.clear()

    def unsubscribe(self) -> None:
        if self._listener:
            self._listener.remove(self._channel, self._notified)
            self._listener = None
