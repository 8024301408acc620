"""A bare HTTP client, light enough to load a server that shares its cores."""

import asyncio
import json
import re


class Connection:
    def __init__(self, port):
        self.port = port

    async def __aenter__(self):
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", self.port)
        return self

    async def __aexit__(self, *_):
        self.writer.close()

    async def request(self, method, path, payload=None):
        """Return the status code and the JSON body."""
        body = "" if payload is None else json.dumps(payload)
        headers = f"Host: a\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        self.writer.write(f"{method} {path} HTTP/1.1\r\n{headers}\r\n\r\n{body}".encode())
        head = await self.reader.readuntil(b"\r\n\r\n")
        length = int(re.search(rb"content-length: (\d+)", head)[1])
        return int(head[9:12]), json.loads(await self.reader.readexactly(length))
