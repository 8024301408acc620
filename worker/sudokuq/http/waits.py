"""Track long polls and uploads, so that a gateway that is shutting down can cut them short."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from math import inf

from fastapi import Request
from starlette.requests import ClientDisconnect

from sudokuq.errors import Unavailable

STOPPING = "this gateway is stopping"


class Waits:
    """The long polls and uploads in progress. Each runs under a timeout that `drain` shortens."""

    def __init__(self) -> None:
        self._polls: set[asyncio.Timeout] = set()
        self._uploads: set[asyncio.Timeout] = set()
        self._upload_deadline: float | None = None

    @property
    def is_draining(self) -> bool:
        """Whether the gateway has begun to shut down."""
        return self._upload_deadline is not None

    def drain(self, seconds: float) -> None:
        """Begin to shut down: end long polls now, and give uploads `seconds` to finish."""
        self._upload_deadline = asyncio.get_running_loop().time() + seconds
        for poll in self._polls:
            _shorten(poll, 0)
        for upload in self._uploads:
            _shorten(upload, self._upload_deadline)

    @asynccontextmanager
    async def long_poll(self, request: Request) -> AsyncIterator[None]:
        """Run the `with` block as a long poll, which is cancelled if the gateway shuts down.

        Neither a shutdown nor a TimeoutError from the block raises an error: the code after the
        block runs next. If the caller disconnects, cancel the block and raise ClientDisconnect.
        """

        async def end_on_disconnect() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass
            _shorten(poll, 0)

        with suppress(TimeoutError):
            async with asyncio.timeout(0 if self.is_draining else None) as poll:
                self._polls.add(poll)
                disconnect_watcher = asyncio.create_task(end_on_disconnect())
                try:
                    yield
                finally:
                    self._polls.remove(poll)
                    disconnect_watcher.cancel()
        if disconnect_watcher.done():
            raise ClientDisconnect

    @asynccontextmanager
    async def upload(self) -> AsyncIterator[None]:
        """Run the `with` block as an upload. Raise Unavailable if a shutdown cuts it short."""
        try:
            async with asyncio.timeout_at(self._upload_deadline) as upload:
                self._uploads.add(upload)
                try:
                    yield
                finally:
                    self._uploads.remove(upload)
        except TimeoutError:
            raise Unavailable(STOPPING) from None


def _shorten(timeout: asyncio.Timeout, deadline: float) -> None:
    """Move a timeout to `deadline` on the loop's clock, unless it is due sooner. 0 means now."""
    if not timeout.expired() and deadline < (timeout.when() or inf):
        timeout.reschedule(deadline)
