"""Read a body within the size limit, and parse it without holding up other requests."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from typing import TypeVar

from fastapi import Request

from sudokuq.errors import Unavailable
from sudokuq.http.problems import TooLarge

T = TypeVar("T")

# A body this small takes a few milliseconds at worst. Larger ones go to another process, not a
# thread: the JSON parser keeps the GIL from start to end.
_PARSED_IN_PLACE = 16 * 1024
_PARSERS = 2


class Bodies:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._pool: ProcessPoolExecutor | None = None

    async def parse(self, request: Request, parser: Callable[[bytes], T]) -> T:
        body = await self._read(request)
        if len(body) <= _PARSED_IN_PLACE:
            return parser(body)
        pool = self._pool = self._pool or ProcessPoolExecutor(
            _PARSERS, multiprocessing.get_context("spawn"), _live_as_long_as_the_gateway
        )
        try:
            return await asyncio.wrap_future(pool.submit(parser, body))
        except BrokenProcessPool:
            if self._pool is pool:
                self._pool = None
            raise Unavailable("the process that parses large bodies died; try again") from None

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    async def _read(self, request: Request) -> bytes:
        pieces, size = [], 0
        self._check_size(int(request.headers.get("content-length", 0)))
        async for piece in request.stream():
            pieces.append(piece)
            size += len(piece)
            self._check_size(size)
        return b"".join(pieces)

    def _check_size(self, size: int) -> None:
        if size > self._limit:
            raise TooLarge(
                f"the body is over the limit of {self._limit:,} bytes: send less at once"
            )


def _live_as_long_as_the_gateway() -> None:
    def follow() -> None:
        if gateway := multiprocessing.parent_process():
            gateway.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()
