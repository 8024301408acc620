"""Receive request bodies within limits of size and time, and parse them.

Large bodies and uploaded files are parsed in other processes, so that they do not block the event
loop that serves all other requests.
"""

import asyncio
import errno
import re
import shutil
from collections import Counter
from collections.abc import AsyncIterator, Callable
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
from sudokuq.http.helpers.pool import HelperPool
from sudokuq.http.parsing import split_off_plain_boards
from sudokuq.http.shares import Place, Share
from sudokuq.http.waits import Waits
from sudokuq.models.job import MAX_BATCH
from sudokuq.models.plain_boards import BOARD_STRIDE
from sudokuq.settings import Settings

T = TypeVar("T")

# A body up to this size is parsed on the event loop, which takes a few milliseconds at worst.
# Larger ones go to another process. A thread would not help: the JSON parser never frees the GIL.
_MAX_INLINE_PARSE_BYTES = 16 * 1024
# A short body can have rules that take long to build. Its field's name may be spelt with escapes.
_MAY_HAVE_RULES = re.compile(rb'"rules"\s*:|\\u00[67]')
# Bodies up to this size take little time and memory, and so never wait behind larger ones.
_MAX_MEDIUM_BYTES = 2**20
_MAX_PLAIN_BATCH_BYTES = (MAX_BATCH + 20) * BOARD_STRIDE  # With room for its other fields.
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
    tenant: str
    size: int = 0


class Bodies:
    """Receives and parses the bodies of all requests, and enforces the limits that they share."""

    def __init__(self, settings: Settings, waits: Waits) -> None:
        self.max_body = settings.max_body
        self._timeout = settings.read_timeout
        self._waits = waits
        self._medium_pool = HelperPool(is_private=False, niceness=0)
        # Where cores are few, the long work yields them to the short.
        self._large_pool = HelperPool(is_private=True, niceness=5)
        self._unparsed_bytes = Counter[str]()  # By tenant, over all requests in progress.

    async def parse(
        self,
        request: Request,
        parser: Callable[[bytes], T],
        *,
        is_slow: bool = False,
        place: Place | None = None,
    ) -> T:
        """Receive the request's body, and return what `parser` makes of it.

        A parser that `is_slow` runs in a helper process even for a short body. Before that, the
        request waits for the `place` in its tenant's share, while its body is still on disk.
        """
        share: Share = request.scope["share"]
        async with self._receive(request) as body:
            if is_slow or body.size > _MAX_INLINE_PARSE_BYTES:
                if place:
                    await share.reserve(place)
                if not is_slow and body.size <= _MAX_PLAIN_BATCH_BYTES:
                    parsed = await share.in_thread(partial(_parse_if_plain, parser, body.file))
                    if parsed is not None:
                        return parsed
                pool = self._medium_pool if body.size <= _MAX_MEDIUM_BYTES else self._large_pool
                return await pool.call(body.tenant, lambda: partial(parser, body.file.read()))
            text = body.file.read()
            if _MAY_HAVE_RULES.search(text):
                return await share.in_thread(partial(parser, text))
            return parser(text)

    async def read_file(self, request: Request, name: str, reader: Callable[[Path], T]) -> T:
        """Save the request's body as a temporary file, and return what `reader` makes of it.

        `reader` runs in a helper process. `name` comes from the caller, so only its extensions,
        which indicate the format, are used in the file's path.
        """
        suffixes = "".join(match[0] for match in _SUFFIXES.finditer(name))
        async with self._receive(request) as body:
            with TemporaryDirectory(prefix="sudokuq-") as folder:
                path = Path(folder, f"upload{suffixes}")
                with path.open("wb") as file:
                    await asyncio.to_thread(shutil.copyfileobj, body.file, file)
                body.file.close()
                return await self._large_pool.call(body.tenant, lambda: partial(reader, path))

    async def close(self) -> None:
        """Stop the helper processes."""
        await self._medium_pool.close()
        await self._large_pool.close()

    @asynccontextmanager
    async def _receive(self, request: Request) -> AsyncIterator[_Body]:
        """Receive the whole body, yield it rewound to its start, and delete it afterwards."""
        async with self._waits.upload():
            try:
                with SpooledTemporaryFile(_MAX_IN_MEMORY_BYTES) as file:
                    body = _Body(file, request.user.tenant)
                    await self._read(request, body)
                    file.seek(0)
                    yield body
            except OSError as error:
                problem = "has no room for" if error.errno in _DISK_FULL else "could not handle"
                raise Unavailable(f"the gateway {problem} the body: {error.strerror}") from error
            finally:
                self._unparsed_bytes[body.tenant] -= body.size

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
        """Add a chunk to a body, unless that body or all bodies together would be too large.

        Whatever other tenants send, each may have one full-size body on its way in.
        """
        body.size += len(chunk)
        self._unparsed_bytes[body.tenant] += len(chunk)
        self._check_size(body.size)
        if (
            body.size > _MAX_IN_MEMORY_BYTES
            and self._unparsed_bytes[body.tenant] > self.max_body
            and self._unparsed_bytes.total() > _MAX_FULL_SIZE_BODIES * self.max_body
        ):
            raise Unavailable("too many large bodies are on their way in; try again")
        body.file.write(chunk)

    def _check_size(self, size: int) -> None:
        if size > self.max_body:
            raise PayloadTooLarge(
                f"the body is over the limit of {self.max_body:,} bytes: send less at once"
            )


def _parse_if_plain(parser: Callable[[bytes], T], file: IO[bytes]) -> T | None:
    """Parse a batch of plain boards, which takes less time than sending it to a helper would."""
    text = file.read()
    file.seek(0)
    return parser(text) if split_off_plain_boards(text) else None
