"""A failover under load, from a blocking client, an asyncio client and a gateway."""

import asyncio
import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Event
from typing import NamedTuple

import httpx

from sudokuq import AsyncClient, Unavailable, WaitTimeout
from tests.support.boards import PUZZLE, mixed_boards
from tests.support.ledger import Ledger
from tests.support.processes import eventually
from tests.support.servers import Managed

BOARDS = mixed_boards(500)


def kill(live, primary):
    primary.kill()
    if isinstance(live.topology, Managed):
        live.topology.promote_replica()


def pause_replica_and_kill(live, primary):
    """The replica misses the latest writes, and is promoted all the same."""
    (replica,) = [server for server in live.topology.servers if server.port in primary.replicas()]
    replica.freeze()
    time.sleep(1)
    # Writes would wait in the replica's socket, for it to read when it wakes. This fills that.
    for _ in range(16):
        primary.raw.set("{hub}filler", bytes(2**20))
    time.sleep(1)
    primary.kill()
    replica.thaw()
    kill(live, primary)


def freeze(_, primary):
    primary.freeze()


def cut_off_and_kill(_, primary):
    """Meanwhile it takes writes, and workers end jobs on it, that no replica ever sees."""
    primary.cut_off_replicas()
    time.sleep(1.5)
    primary.kill()


def cut_off_and_replace(live, primary):
    """Clients can still reach it, and nobody can tell it that it was replaced."""
    primary.cut_off_replicas()
    primary.raw.execute_command("ACL", "SETUSER", "default", "-replicaof", "-slaveof")
    live.topology.sentinels[0].raw.sentinel_failover("main")


def demote(live, _):
    live.topology.switch_over()


FAULTS = (kill, freeze, cut_off_and_kill)


class Load:
    """Producers at work. `round_trips` has, for each way in, when each began and ended."""

    def __init__(self, live, gateway):
        self.live, self.gateway = live, gateway
        self.ledger = Ledger(live.client, time.monotonic() + 120)
        self.round_trips = {"blocking": [], "asyncio": [], "gateway": []}
        self._stop = Event()

    @contextmanager
    def running(self):
        loops = [self._blocking, self._over_http, lambda: asyncio.run(self._asynchronous())]
        with ThreadPoolExecutor(5) as threads:
            running = [threads.submit(loop) for loop in (*loops, self._batches, self._observe)]
            try:
                yield
            finally:
                self._stop.set()
        for each in running:
            each.result()

    def goes_on_after(self, moment):
        """When the last way in first ended a round trip begun after `moment`. None: not yet."""
        firsts = [
            next((ended for began, ended in trips if began > moment), None)
            for trips in self.round_trips.values()
        ]
        return None if None in firsts else max(firsts)

    def settle(self):
        """Wait for all that was accepted, and audit it."""
        eventually(lambda: not self.ledger.observe(), 90, "the accepted jobs to end")
        return +self.ledger.audit()

    def _rounds(self, way):
        """Twenty jobs at a time, with IDs that scatter them over a Cluster's primaries."""
        while not self._stop.wait(0.02):
            jobs = {secrets.token_hex(8): {"board": board} for board in BOARDS[:20]}
            yield jobs, self._timing(way)

    @contextmanager
    def _timing(self, way):
        began = time.monotonic()
        with suppress(Unavailable, WaitTimeout, httpx.HTTPStatusError):
            yield
            self.round_trips[way].append((began, time.monotonic()))

    def _blocking(self):
        for jobs, timing in self._rounds("blocking"):
            with timing:
                self.live.client.submit_many(jobs.values(), ids=list(jobs))
                self.ledger.jobs.update(jobs)
                self.live.client.wait_many(jobs, 1)

    async def _asynchronous(self):
        async with AsyncClient(self.live.url, **self.live.settings) as client:
            for jobs, timing in self._rounds("asyncio"):
                with timing:
                    await client.submit_many(jobs.values(), ids=list(jobs))
                    self.ledger.jobs.update(jobs)
                    await client.wait_many(jobs, 1)

    def _over_http(self):
        with httpx.Client(base_url=self.gateway.url, trust_env=False, timeout=60) as http:
            for jobs, timing in self._rounds("gateway"):
                with timing:
                    body = {"jobs": [job | {"id": job_id} for job_id, job in jobs.items()]}
                    http.post("/v1/jobs/bulk", json=body).raise_for_status()
                    self.ledger.jobs.update(jobs)
                    for job_id in jobs:
                        status = http.get(f"/v1/jobs/{job_id}?wait=1").raise_for_status().json()
                        if status["state"] != "done":
                            raise WaitTimeout(job_id)

    def _batches(self):
        """And cancels that race the workers, since those jobs could have either outcome."""
        while not self._stop.wait(0.1):
            self.ledger.submit([{"boards": BOARDS}])
            self.ledger.cancel(*self.ledger.submit([{"board": PUZZLE, "check": "solutions"}]))

    def _observe(self):
        while not self._stop.wait(0.02):
            self.ledger.observe()


class Outcome(NamedTuple):
    accepted: int
    faults: dict
    seconds_to_go_on: float
    seconds_to_settle: float


def drill(live, fault, slot=None):
    """Strike the primary of `slot`, or of the coordinator. Times are from a replica's promotion."""
    workers, gateway = [live.worker(), live.worker()], live.gateway()
    primary = live.topology.primary() if slot is None else live.topology.primary(slot)
    replicas = [server for server in live.topology.servers if server.port in primary.replicas()]
    load = Load(live, gateway)
    with load.running():
        began = time.monotonic()
        eventually(lambda: load.goes_on_after(began + 0.5), what="work to begin")
        fault(live, primary)
        eventually(lambda: any(each.is_primary for each in replicas), 60, "a promotion")
        promoted = time.monotonic()
        went_on = eventually(lambda: load.goes_on_after(promoted), 60, "work to go on")
    faults = load.settle()
    settled = time.monotonic()
    faults["processes that died"] += sum(not each.alive for each in (*workers, gateway))
    return Outcome(len(load.ledger.jobs), dict(+faults), went_on - promoted, settled - promoted)
