"""All that a request may wait long for, so that a gateway that is stopping can cut it short."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from math import inf

from fastapi import Request
from starlette.requests import ClientDisconnect

from sudokuq.errors import Unavailable

STOPPING = "this gateway is stopping"


class Waits:
    def __init__(self) -> None:
        self._polls: set[asyncio.Timeout] = set()
        self._uploads: set[asyncio.Timeout] = set()
        self._uploads_end: float | None = None

    @property
    def is_draining(self) -> bool:
        return self._uploads_end is not None

    def drain(self, seconds: float) -> None:
        """Long polls end now, and uploads within `seconds`."""
        self._uploads_end = asyncio.get_running_loop().time() + seconds
        for poll in self._polls:
            _end_by(poll, 0)
        for upload in self._uploads:
            _end_by(upload, self._uploads_end)

    @asynccontextmanager
    async def long_poll(self, request: Request) -> AsyncIterator[None]:
        """Ends quietly at a timeout or a drain. Raises ClientDisconnect if the caller leaves."""

        async def end_when_the_caller_leaves() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass
            _end_by(poll, 0)

        with suppress(TimeoutError):
            async with asyncio.timeout(0 if self.is_draining else None) as poll:
                self._polls.add(poll)
                watching = asyncio.create_task(end_when_the_caller_leaves())
                try:
                    yield
                finally:
                    self._polls.remove(poll)
                    watching.cancel()
        if watching.done():
            raise ClientDisconnect

    @asynccontextmanager
    async def upload(self) -> AsyncIterator[None]:
        """Raises Unavailable if a drain ends first."""
        try:
            async with asyncio.timeout_at(self._uploads_end) as upload:
                self._uploads.add(upload)
                try:
                    yield
                finally:
                    self._uploads.remove(upload)
        except TimeoutError:
            raise Unavailable(STOPPING) from None


def _end_by(timeout: asyncio.Timeout, deadline: float) -> None:
    if not timeout.expired() and deadline < (timeout.when() or inf):
        timeout.reschedule(deadline)
