"""Real processes, for the tests, the soak and the benchmarks."""

import os
import random
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import httpx
import psutil

ROOT = Path(__file__).parent.parent.parent
SUDOKUQ = [sys.executable, "-m", "sudokuq"]
# The same, with 700 MB of address space for each of its processes.
CAPPED = ["sh", "-c", 'ulimit -v 700000; OPENBLAS_NUM_THREADS=1 exec "$@"', "sh", *SUDOKUQ]

# Each test process has a range of its own. They start above 10080, which browsers refuse to open.
_FIRST_PORT = 10_100 + 2_000 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw9")[2:]) % 20_000
_PORTS = cycle(random.sample(range(_FIRST_PORT, _FIRST_PORT + 1_950), 1_950))


def eventually(probe, timeout=30, what=None):
    """Return the first true value of `probe`."""
    deadline = time.monotonic() + timeout
    while not (value := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what or probe}"
        time.sleep(0.02)
    return value


def unused_port(in_a_row=1):
    """One below those that the system gives to outgoing connections.

    So none of them takes it while its server is down, and no two test processes share any.
    """
    while True:
        first = next(_PORTS)
        with suppress(OSError):
            for port in range(first, first + in_a_row):
                socket.create_server(("127.0.0.1", port)).close()
            return first


def environment(url=None, /, **settings):
    """This process's environment with only the given settings of ours.

    A name in capitals is that of another program's variable.
    """
    env = {name: value for name, value in os.environ.items() if not name.startswith("SUDOKUQ_")}
    settings = {"redis_url": url, **settings} if url else settings
    return env | {
        name if name.isupper() else f"SUDOKUQ_{name.upper()}": str(value)
        for name, value in settings.items()
    }


class Process:
    """A process group whose output goes to a file."""

    def __init__(self, command, log, env=None, cwd=ROOT):
        self.command, self.log, self.env, self.cwd = command, log, env, cwd
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self.popen = subprocess.Popen(
                self.command,
                env=self.env,
                cwd=self.cwd,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    @property
    def pid(self):
        return self.popen.pid

    @property
    def output(self):
        return self.log.read_text(errors="replace")

    @property
    def alive(self):
        return self.popen.poll() is None

    def family(self):
        parent = psutil.Process(self.pid)
        return [parent, *parent.children(recursive=True)]

    def freeze(self):
        os.killpg(self.pid, signal.SIGSTOP)

    def thaw(self):
        os.killpg(self.pid, signal.SIGCONT)

    def terminate(self, timeout=30):
        self.popen.terminate()
        return self.popen.wait(timeout)

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self.popen.wait()

    def wait_until(self, probe):
        def ready():
            assert self.alive, self.output
            return probe()

        return eventually(ready, 60, self.command)


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(url, trust_env=False, verify=False).is_success
    return False


def run_command(*args, stdin=None, env=None, cwd=None):
    done = subprocess.run(
        [*SUDOKUQ, *map(str, args)],
        input=stdin or "",
        env=env or environment(),
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done
