"""Serve fakeredis on a loopback port: `python -m sudokuq.cli.fake_redis PORT`.

`submit --embedded` and `dev` use it when no Redis server is installed.
"""

import select
import socket
import sys
from typing import Any

from fakeredis import TcpFakeServer


class _BlockingSendSocket(socket.socket):
    """A socket whose `sendall` waits until everything is sent, even in non-blocking mode."""

    def sendall(self, reply: Any, flags: int = 0) -> None:
        # fakeredis makes its socket non-blocking, which would drop the end of a long reply.
        unsent = memoryview(reply)
        while unsent:
            select.select([], [self], [])
            unsent = unsent[self.send(unsent, flags | socket.MSG_DONTWAIT) :]


class _FakeRedisServer(TcpFakeServer):
    """The TCP server of fakeredis, with two fixes to the sockets that it accepts."""

    def get_request(self) -> tuple[socket.socket, Any]:
        accepted, address = super().get_request()
        # With Nagle's algorithm delaying small replies, a worker does only a dozen jobs a second.
        accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        return _BlockingSendSocket(fileno=accepted.detach()), address


if __name__ == "__main__":
    _FakeRedisServer(("127.0.0.1", int(sys.argv[1]))).serve_forever()
