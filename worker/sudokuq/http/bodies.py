"""Read a body within limits of size and time, and parse it without holding up other requests."""

import asyncio
import errno
import multiprocessing
import os
import re
import shutil
import signal
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile, TemporaryDirectory
from typing import IO, TypeVar

from fastapi import Request
from starlette.requests import ClientDisconnect

from sudokuq.errors import Unavailable
from sudokuq.http.errors import TooLarge, TooSlow
from sudokuq.http.files.confined import confined
from sudokuq.http.waits import Waits
from sudokuq.settings import Settings

T = TypeVar("T")

# A body this small takes a few milliseconds at worst. Larger ones go to another process, not a
# thread: the JSON parser keeps the GIL from start to end.
_PARSED_IN_PLACE = 16 * 1024
_PARSERS = 2
_READERS = 2
_SUFFIXES = re.compile(r"(\.[A-Za-z0-9]{1,12}){0,2}\Z")
_KEPT_IN_MEMORY = 64 * 1024
_MOST_BODIES = 64  # Of the largest size, on disk at once.
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_SLOWEST_RATE = 1024  # Bytes a second.


@dataclass
class _Body:
    file: IO[bytes]
    size: int = 0


class Bodies:
    def __init__(self, settings: Settings, waits: Waits) -> None:
        self._limit, self._timeout, self._waits = settings.max_body, settings.read_timeout, waits
        self._pool: ProcessPoolExecutor | None = None
        self._parsers = asyncio.Semaphore(_PARSERS)
        self._readers = asyncio.Semaphore(_READERS)
        self._held = 0  # The bytes of all bodies that are not parsed yet.

    async def parse(self, request: Request, parser: Callable[[bytes], T]) -> T:
        """A body stays on disk until a parser is free, so that memory holds only a few."""
        async with self._received(request) as body:
            if body.size <= _PARSED_IN_PLACE:
                return parser(body.file.read())
            async with self._parsers:
                return await self._parse_elsewhere(parser, body.file.read())

    async def read_file(self, request: Request, name: str, reader: Callable[[Path], T]) -> T:
        """Of the file's `name`, only the ending reaches the disk."""
        suffixes = "".join(match[0] for match in _SUFFIXES.finditer(name))
        async with self._received(request) as body, self._readers:
            with TemporaryDirectory(prefix="sudokuq-") as folder:
                path = Path(folder, f"upload{suffixes}")
                with path.open("wb") as file:
                    await asyncio.to_thread(shutil.copyfileobj, body.file, file)
                return await confined(partial(reader, path), path.parent)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    @asynccontextmanager
    async def _received(self, request: Request) -> AsyncIterator[_Body]:
        async with self._waits.upload():
            try:
                with SpooledTemporaryFile(_KEPT_IN_MEMORY) as file:
                    body = _Body(file)
                    await self._read(request, body)
                    file.seek(0)
                    yield body
            except OSError as error:
                problem = "has no room for" if error.errno in _DISK_FULL else "could not handle"
                raise Unavailable(f"the gateway {problem} the body: {error.strerror}") from error
            finally:
                self._held -= body.size

    async def _parse_elsewhere(self, parser: Callable[[bytes], T], body: bytes) -> T:
        pool = self._pool = self._pool or ProcessPoolExecutor(
            _PARSERS, multiprocessing.get_context("spawn"), _live_as_long_as_the_gateway
        )
        try:
            return await asyncio.wrap_future(pool.submit(parser, body))
        except BrokenProcessPool:
            if self._pool is pool:
                self._pool = None
            raise Unavailable("the process that parses large bodies died; try again") from None

    async def _read(self, request: Request, body: _Body) -> None:
        """What arrives buys time, so a body may be slow but can neither stall nor trickle."""
        self._check_size(int(request.headers.get("content-length", 0)))
        clock = asyncio.get_running_loop().time
        deadline, has_more = clock() + self._timeout, True
        while has_more:
            try:
                async with asyncio.timeout_at(deadline):
                    message = await request.receive()
            except TimeoutError:
                raise TooSlow("the body did not arrive in time: send it again") from None
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            piece, has_more = message.pop("body", b""), message.get("more_body", False)
            deadline = min(deadline + len(piece) / _SLOWEST_RATE, clock() + self._timeout)
            self._keep(piece, body)
            del piece  # Or each stalled upload would hold its last one.

    def _keep(self, piece: bytes, body: _Body) -> None:
        body.size += len(piece)
        self._held += len(piece)
        self._check_size(body.size)
        if body.size > _KEPT_IN_MEMORY and self._held > _MOST_BODIES * self._limit:
            raise Unavailable("too many large bodies are on their way in; try again")
        body.file.write(piece)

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
