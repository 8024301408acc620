"""Receive request bodies within limits of size and time, and parse them.

Large bodies and uploaded files are parsed in other processes, so that they do not block the event
loop that serves all other requests.
"""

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
from sudokuq.http.errors import PayloadTooLarge, TooSlow
from sudokuq.http.files.confined import run_confined
from sudokuq.http.waits import Waits
from sudokuq.settings import Settings

T = TypeVar("T")

# A body up to this size is parsed on the event loop, which takes a few milliseconds at worst.
# Larger ones go to another process. A thread would not help: the JSON parser never frees the GIL.
_MAX_INLINE_PARSE_BYTES = 16 * 1024
_MAX_PARSERS = 2  # How many large JSON bodies are parsed at once.
_MAX_FILE_READERS = 2  # How many uploaded files are read at once.
# Up to two extensions at the end of a file's name, such as `.csv` or `.csv.gz`.
_SUFFIXES = re.compile(r"(\.[A-Za-z0-9]{1,12}){0,2}\Z")
_MAX_IN_MEMORY_BYTES = 64 * 1024  # A larger body is spooled to a temporary file.
_MAX_FULL_SIZE_BODIES = 64  # Unparsed bodies may together take this many times SUDOKUQ_MAX_BODY.
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_MIN_BYTES_PER_SECOND = 1024  # The slowest that a body may arrive.


@dataclass
class _Body:
    """The part of a request's body that has arrived so far."""

    file: IO[bytes]
    size: int = 0


class Bodies:
    """Receives and parses the bodies of all requests, and enforces the limits that they share."""

    def __init__(self, settings: Settings, waits: Waits) -> None:
        self._max_body = settings.max_body
        self._timeout = settings.read_timeout
        self._waits = waits
        self._pool: ProcessPoolExecutor | None = None
        self._parser_slots = asyncio.Semaphore(_MAX_PARSERS)
        self._reader_slots = asyncio.Semaphore(_MAX_FILE_READERS)
        self._unparsed_bytes = 0  # The total over all requests in progress.

    async def parse(self, request: Request, parser: Callable[[bytes], T]) -> T:
        """Receive the request's body, and return what `parser` makes of it.

        A large body stays on disk until a parser process is free, so few are in memory at once.
        """
        async with self._receive(request) as body:
            if body.size <= _MAX_INLINE_PARSE_BYTES:
                return parser(body.file.read())
            async with self._parser_slots:
                return await self._parse_in_pool(parser, body.file.read())

    async def read_file(self, request: Request, name: str, reader: Callable[[Path], T]) -> T:
        """Save the request's body as a temporary file, and return what `reader` makes of it.

        `reader` runs in a process of its own, with limited memory and time. `name` comes from the
        caller, so only its extensions, which indicate the format, are used in the file's path.
        """
        suffixes = "".join(match[0] for match in _SUFFIXES.finditer(name))
        async with self._receive(request) as body, self._reader_slots:
            with TemporaryDirectory(prefix="sudokuq-") as folder:
                path = Path(folder, f"upload{suffixes}")
                with path.open("wb") as file:
                    await asyncio.to_thread(shutil.copyfileobj, body.file, file)
                return await run_confined(partial(reader, path), path.parent)

    def close(self) -> None:
        """Stop the parser processes."""
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    @asynccontextmanager
    async def _receive(self, request: Request) -> AsyncIterator[_Body]:
        """Receive the whole body, yield it rewound to its start, and delete it afterwards."""
        async with self._waits.upload():
            try:
                with SpooledTemporaryFile(_MAX_IN_MEMORY_BYTES) as file:
                    body = _Body(file)
                    await self._read(request, body)
                    file.seek(0)
                    yield body
            except OSError as error:
                problem = "has no room for" if error.errno in _DISK_FULL else "could not handle"
                raise Unavailable(f"the gateway {problem} the body: {error.strerror}") from error
            finally:
                self._unparsed_bytes -= body.size

    async def _parse_in_pool(self, parser: Callable[[bytes], T], body: bytes) -> T:
        """Run `parser` in the process pool, which is started on first use and after a crash."""
        pool = self._pool = self._pool or ProcessPoolExecutor(
            _MAX_PARSERS, multiprocessing.get_context("spawn"), _init_parser_process
        )
        try:
            return await asyncio.wrap_future(pool.submit(parser, body))
        except BrokenProcessPool:
            if self._pool is pool:
                self._pool = None
            raise Unavailable("the process that parses large bodies died; try again") from None

    async def _read(self, request: Request, body: _Body) -> None:
        """Read the request's body into `body`. Raise TooSlow if it stalls or only trickles in.

        Each chunk extends the deadline by the time that it would take at the slowest allowed
        rate, but never to more than the read timeout from now.
        """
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
            chunk, has_more = message.pop("body", b""), message.get("more_body", False)
            deadline = min(deadline + len(chunk) / _MIN_BYTES_PER_SECOND, clock() + self._timeout)
            self._append(chunk, body)
            del chunk  # Otherwise every stalled upload would keep its last chunk in memory.

    def _append(self, chunk: bytes, body: _Body) -> None:
        """Add a chunk to a body, unless that body or all bodies together would be too large."""
        body.size += len(chunk)
        self._unparsed_bytes += len(chunk)
        self._check_size(body.size)
        if (
            body.size > _MAX_IN_MEMORY_BYTES
            and self._unparsed_bytes > _MAX_FULL_SIZE_BODIES * self._max_body
        ):
            raise Unavailable("too many large bodies are on their way in; try again")
        body.file.write(chunk)

    def _check_size(self, size: int) -> None:
        if size > self._max_body:
            raise PayloadTooLarge(
                f"the body is over the limit of {self._max_body:,} bytes: send less at once"
            )


def _init_parser_process() -> None:
    """Set up a parser process to exit when the gateway does, even if the gateway is killed."""

    def exit_with_gateway() -> None:
        if gateway := multiprocessing.parent_process():
            gateway.join()
            os._exit(0)

    # Ctrl+C reaches the whole process group, but the gateway may still have requests to finish.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_gateway, daemon=True).start()
