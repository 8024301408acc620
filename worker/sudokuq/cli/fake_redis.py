"""fakeredis on a TCP port, the last resort of `--embedded` and `dev`. Run with the port."""

import select
import socket
import sys
from typing import Any

from fakeredis import TcpFakeServer


class _Patient(socket.socket):
    def sendall(self, reply: Any, flags: int = 0) -> None:
        """fakeredis makes its socket non-blocking, which would drop the end of a long reply."""
        rest = memoryview(reply)
        while rest:
            select.select([], [self], [])
            rest = rest[self.send(rest, flags | socket.MSG_DONTWAIT) :]


class _Server(TcpFakeServer):
    def get_request(self) -> tuple[socket.socket, Any]:
        accepted, address = super().get_request()
        # Or a worker does a dozen jobs a second.
        accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        return _Patient(fileno=accepted.detach()), address


if __name__ == "__main__":
    _Server(("127.0.0.1", int(sys.argv[1]))).serve_forever()
