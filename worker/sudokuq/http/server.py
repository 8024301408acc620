"""Run the gateway under uvicorn: limits on slow callers, and a stop that loses no request."""

import asyncio
import socket
from functools import partial
from typing import Any, Literal, cast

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
        """A body that is read at the last moment still needs time to reach Redis."""
        self._waits.drain(self.config.timeout_lame_duck + _SECONDS_TO_FINISH / 2)
        await super().shutdown(sockets)


class _Protocol(HttpToolsProtocol):
    """uvicorn would wait for ever for a request's head, and keep any amount of it.

    While the app reads a body, the timing of that is the app's, which can say what went wrong.
    """

    def __init__(self, read_timeout: float, **options: Any) -> None:
        super().__init__(**options)
        self._read_timeout = read_timeout
        self._hang_up: asyncio.TimerHandle | None = None
        self._enter("idle")

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._hang_up_in(self.timeout_keep_alive)

    def connection_lost(self, exc: Exception | None) -> None:
        self._enter("idle")
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._header_bytes += len(data)
        super().data_received(data)
        is_answered = not self.cycle or self.cycle.response_complete
        if self._header_bytes > _LONGEST_HEAD:
            self.send_400_response(f"The request's headers are over {_LONGEST_HEAD:,} bytes.")
        elif self._phase == "head" or (self._phase == "body" and is_answered):
            self._hang_up_in(self._read_timeout)
        elif is_answered:
            self._hang_up_in(self.timeout_keep_alive)

    def on_message_begin(self) -> None:
        self._enter("head")
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._enter("body")
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0  # A chunked body may be followed by more headers.
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._enter("idle")
        super().on_message_complete()

    def _enter(self, phase: Literal["idle", "head", "body"]) -> None:
        if self._hang_up:
            self._hang_up.cancel()
        self._phase, self._header_bytes, self._hang_up = phase, 0, None

    def _hang_up_in(self, seconds: float) -> None:
        """Unless the phase has ended by then. More bytes buy no more time."""
        self._hang_up = self._hang_up or self.loop.call_later(seconds, self.transport.close)
