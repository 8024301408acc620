"""Relay ports on loopback with a round-trip delay: `python -m benchmarks.delay PORT:TARGET ...`."""

import asyncio
import sys

import uvloop

ROUND_TRIP = 0.002


class Relay(asyncio.Protocol):
    """One end of a relayed connection, which sends what it receives out of the other end."""

    def __init__(self, other=None):
        self.other = other

    def connection_made(self, transport):
        self.transport = transport


class ToClient(Relay):
    def __init__(self, target):
        super().__init__()
        self.target, self.early = target, b""

    def connection_made(self, transport):
        super().connection_made(transport)
        self.connecting = asyncio.create_task(self.connect())

    async def connect(self):
        loop = asyncio.get_running_loop()
        _, self.other = await loop.create_connection(
            lambda: ToServer(self), "127.0.0.1", self.target
        )
        self.other.transport.write(self.early)

    def data_received(self, data):
        if self.other:
            self.other.transport.write(data)
        else:
            self.early += data

    def connection_lost(self, _):
        self.connecting.add_done_callback(lambda _: self.other and self.other.transport.close())


class ToServer(Relay):
    """The whole delay is on this side, since the event loop's timers count whole milliseconds."""

    def data_received(self, data):
        asyncio.get_running_loop().call_later(ROUND_TRIP, self.send, data)

    def send(self, data):
        if not self.other.transport.is_closing():
            self.other.transport.write(data)

    def connection_lost(self, _):
        asyncio.get_running_loop().call_later(ROUND_TRIP, self.other.transport.close)


async def serve(pairs):
    loop = asyncio.get_running_loop()
    for port, target in pairs:
        await loop.create_server(lambda target=target: ToClient(target), "127.0.0.1", port)
    print("relaying", flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    uvloop.run(serve([map(int, pair.split(":")) for pair in sys.argv[1:]]))
