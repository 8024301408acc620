"""A link to a server on loopback that can be slow, or die at a given byte."""

import socket
import time
from contextlib import suppress
from math import inf
from threading import Thread


class Proxy:
    """Both limits are on what clients send. `rewrites` is a pair: bytes, and their stand-in."""

    def __init__(self, port, bytes_a_second=inf, dies_after=inf, rewrites=(b"", b"")):
        self.target, self.bytes_a_second, self.dies_after = port, bytes_a_second, dies_after
        self.rewrites, self.bytes_sent = rewrites, 0
        self._sockets = [socket.create_server(("127.0.0.1", 0))]
        self.url = f"redis://127.0.0.1:{self._sockets[0].getsockname()[1]}/0"
        Thread(target=self._serve, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _serve(self):
        with suppress(OSError):
            while True:
                client, _ = self._sockets[0].accept()
                try:
                    server = socket.create_connection(("127.0.0.1", self.target))
                except ConnectionRefusedError:
                    client.close()
                    continue
                self._sockets += [client, server]
                Thread(target=self._forward, args=(client, server), daemon=True).start()
                Thread(target=self._answer, args=(server, client), daemon=True).start()

    def _forward(self, client, server):
        with suppress(OSError):
            while data := client.recv(65_536):
                data = data[: min(len(data), self.dies_after - self.bytes_sent)]
                time.sleep(len(data) / self.bytes_a_second)
                self.bytes_sent += len(data)
                server.sendall(data.replace(*self.rewrites))
                if self.bytes_sent >= self.dies_after:
                    self.__exit__()

    def _answer(self, server, client):
        with suppress(OSError):
            while data := server.recv(65_536):
                client.sendall(data)
        with suppress(OSError):
            client.shutdown(socket.SHUT_RDWR)
