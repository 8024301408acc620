"""Real servers on free loopback ports, for the tests, the soak and the benchmarks."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from sudokuq import Client
from sudokuq.cli.local import find_redis_server, free_port

ROOT = Path(__file__).parent.parent.parent
SUDOKUQ = [sys.executable, "-m", "sudokuq"]
# The same, with 700 MB of address space for each of its processes.
CAPPED = ["sh", "-c", 'ulimit -v 700000; OPENBLAS_NUM_THREADS=1 exec "$@"', "sh", *SUDOKUQ]
DURABLE = {"appendonly": "yes", "appendfsync": "always"}


def eventually(probe, timeout=30, what=None):
    """Return the first true value of `probe`."""
    deadline = time.monotonic() + timeout
    while not (value := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what or probe}"
        time.sleep(0.02)
    return value


def environment(url=None, **settings):
    """This process's environment with only the given settings of ours."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("SUDOKUQ_")}
    settings = {"redis_url": url, **settings} if url else settings
    return env | {f"SUDOKUQ_{name.upper()}": str(value) for name, value in settings.items()}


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


class RedisServer(Process):
    def __init__(self, folder, **config):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.raw = redis.Redis.from_url(self.url, retry=Retry(NoBackoff(), 0), protocol=2)
        config = {"bind": "127.0.0.1", "port": self.port, "dir": folder, "save": "", **config}
        flags = [str(word) for name, value in config.items() for word in (f"--{name}", value)]
        super().__init__([find_redis_server(), *flags], folder / "redis.log")

    def start(self):
        super().start()
        self.wait_until(self._answers)

    def _answers(self):
        try:
            return self.raw.ping()
        except redis.AuthenticationError:
            return True
        except redis.ConnectionError:
            return False

    def job_keys(self):
        """Our keys, less the few that belong to the deployment and not to any job."""
        keys = {key.decode() for key in self.raw.scan_iter("sudokuq*", count=1000)}
        return keys - {"sudokuq:totals", "sudokuq:workers", "sudokuq:set-aside"}


class Deployment:
    """One Redis, and the workers, gateways and clients started against it."""

    def __init__(self, folder, redis_config=None, **settings):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.settings = folder, settings
        self.redis = RedisServer(folder, **redis_config or {})
        self.url = self.redis.url
        self.processes = [self.redis]
        self.client = Client(self.url, **settings)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()
        for process in reversed(self.processes):
            process.kill()

    def env(self, **settings):
        return environment(self.url, **self.settings | settings)

    def spawn(self, command, cwd=ROOT, **settings):
        log = self.folder / f"process-{len(self.processes)}.log"
        self.processes.append(Process(command, log, self.env(**settings), cwd))
        return self.processes[-1]

    def worker(self, *flags, processes=1, program=SUDOKUQ, wait=True, **settings):
        worker = self.spawn([*program, "worker", "-c", str(processes), *flags], **settings)
        if wait:
            worker.wait_until(lambda: " ready." in worker.output)
        return worker

    def gateway(self, **settings):
        port = free_port()
        gateway = self.spawn([*SUDOKUQ, "serve", "--port", str(port)], **settings)
        gateway.port, gateway.url = port, f"http://127.0.0.1:{port}"
        gateway.wait_until(lambda: answers(f"{gateway.url}/healthz"))
        return gateway

    def run(self, *args, stdin=None, **settings):
        return run_command(*args, stdin=stdin, env=self.env(**settings))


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
