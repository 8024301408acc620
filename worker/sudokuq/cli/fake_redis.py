"""fakeredis on a TCP port, the last resort of `--embedded` and `dev`. Run with the port."""

import select
import socket
import sys
from typing import Any

from fakeredis import TcpFakeServer
from fakeredis._clients._tcp_server import TCPFakeRequestHandler


class _Handler(TCPFakeRequestHandler):
    disable_nagle_algorithm = True  # With it, a worker does a dozen jobs a second.

    def setup(self) -> None:
        super().setup()
        self.writer.writer = self  # type: ignore[assignment]

    def write(self, reply: bytes) -> None:
        """fakeredis's socket does not block, so its own writer drops the end of a long reply."""
        rest = memoryview(reply)
        while rest:
            select.select([], [self.connection], [])
            rest = rest[self.connection.send(rest, socket.MSG_DONTWAIT) :]

    def flush(self) -> None:
        """Nothing is buffered."""


def serve(port: int) -> None:
    server: Any = TcpFakeServer(("127.0.0.1", port))
    server.RequestHandlerClass = _Handler
    server.serve_forever()


if __name__ == "__main__":
    serve(int(sys.argv[1]))
