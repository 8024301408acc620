"""A receiver of webhooks. Run with a port and a file, to which it adds a line for each request.

Its path says how it answers. The `standardwebhooks` library says whether a request is genuine.
"""

import json
import sys
import time
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from standardwebhooks import Webhook

from tests.support.processes import ROOT, Process, answers, unused_port

SECRET = "whsec_" + b64encode(b"only for tests, and long enough").decode()


class Receiver(Process):
    def __init__(self, folder):
        self.port, self.file = unused_port(), folder / "received.jsonl"
        self.url = f"http://127.0.0.1:{self.port}"
        self.file.touch()
        command = [sys.executable, "-m", __name__, str(self.port), str(self.file)]
        super().__init__(command, folder / "receiver.log", cwd=ROOT)

    def start(self):
        super().start()
        self.wait_until(lambda: answers(self.url))

    def webhook(self, path):
        """The line for a tenants file."""
        return f'webhook = {{ url = "{self.url}/{path}", secret = "{SECRET}" }}'

    def received(self, path):
        lines = self.file.read_text().split("\n")[:-1]
        return [each for each in map(json.loads, lines) if each["path"] == f"/{path}"]

    def job_ids(self, path):
        return [each["payload"]["data"]["id"] for each in self.received(path)]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self._answer(200)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        payload = Webhook(SECRET).verify(body, dict(self.headers))
        seen = {"path": self.path, "id": self.headers["webhook-id"], "payload": payload}
        time.sleep(0.05 if self.path == "/slow" else 0)
        with Path(sys.argv[2]).open("a") as file:
            file.write(json.dumps(seen | {"at": time.time()}) + "\n")
        time.sleep(600 if self.path == "/hangs" else 0)
        self._answer(
            {"/moved": 307, "/broken": 500, "/gone": 410, "/busy": 429}.get(self.path, 200)
        )

    def _answer(self, status):
        self.send_response(status)
        self.send_header("location", "/elsewhere")
        self.send_header("retry-after", "4" if status == 429 else "soon")
        self.send_header("content-length", "0")
        self.end_headers()


if __name__ == "__main__":
    ThreadingHTTPServer.request_queue_size = 128
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), _Handler).serve_forever()
