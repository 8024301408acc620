"""Run the gateway under uvicorn: limits on slow callers, and a stop that loses no request."""

import asyncio
import socket
from functools import partial
from typing import Any, cast

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from sudokuq.http.app import create_app
from sudokuq.http.waits import Waits
from sudokuq.settings import Settings

BACKLOG = 4096
_SECONDS_TO_FINISH = 10
_LONGEST_HEAD = 2**16


def serve(settings: Settings, listener: socket.socket, on_loopback: bool) -> None:
    app = create_app(settings, on_loopback)
    config = uvicorn.Config(
        app,
        http=cast("type[asyncio.Protocol]", partial(_Protocol, settings.read_timeout)),
        log_config=None,
        access_log=settings.log_level == "debug",
        backlog=BACKLOG,
        timeout_keep_alive=settings.keep_alive,
        timeout_lame_duck=settings.drain_delay,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    _Server(config, app.state.waits).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, waits: Waits) -> None:
        super().__init__(config)
        self._waits = waits

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Uploads get all but a second of the time that is left, in which to be told so."""
        self._waits.drain(self.config.timeout_lame_duck + _SECONDS_TO_FINISH - 1)
        await super().shutdown(sockets)


class _Protocol(HttpToolsProtocol):
    """uvicorn would wait for ever for a request's head, and keep any amount of it."""

    def __init__(self, read_timeout: float, **options: Any) -> None:
        super().__init__(**options)
        self._read_timeout = read_timeout
        self._hang_up: asyncio.TimerHandle | None = None
        self._is_in_head, self._head_bytes = False, 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._head_bytes += len(data) if self._is_in_head else 0
        super().data_received(data)
        if self._is_in_head and self._head_bytes > _LONGEST_HEAD:
            self.send_400_response(f"The request's head is over {_LONGEST_HEAD:,} bytes.")
        elif self._is_in_head or not self.cycle or self.cycle.response_complete:
            self._start_timer()  # Also for the rest of a body that was refused unread.

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._is_in_head, self._head_bytes = True, 0

    def on_headers_complete(self) -> None:
        self._is_in_head = False
        self._stop_timer()
        super().on_headers_complete()

    def _start_timer(self) -> None:
        if not self._hang_up:
            self._hang_up = self.loop.call_later(self._read_timeout, self.transport.close)

    def _stop_timer(self) -> None:
        if self._hang_up:
            self._hang_up.cancel()
            self._hang_up = None
