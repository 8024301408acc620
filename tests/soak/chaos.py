"""Run jobs and batches through random kills and freezes, on default settings: `make chaos`.

With `--topology sentinel`, `cluster` or `managed`, each primary has `--replicas` replicas.
The seed fixes the jobs and the faults, though not the instant at which each fault lands.
"""

import argparse
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from sudokuq import Client
from tests.soak.celery_callers import CeleryCallers
from tests.support.boards import PUZZLE, mixed_boards
from tests.support.deployment import Deployment
from tests.support.ledger import Ledger
from tests.support.processes import eventually
from tests.support.servers import DURABLE, Cluster, Managed, Sentinels

BATCH = 12_000
MOST_SECONDS = 3600
TOPOLOGIES = {"sentinel": Sentinels, "cluster": Cluster, "managed": Managed}


class Faults:
    def __init__(self, live, rng, replicas):
        self.live, self.rng, self.replicas = live, rng, replicas
        self.workers = [live.worker(processes=2) for _ in range(3)]
        self.frozen = {}
        self.done, self.primaries = Counter(), set()
        # Twice the timeout. With replicas, most outages are to be long enough for a failover.
        self.longest_outage = 12 if replicas else 6

    def strike(self):
        kinds = [self.kill_worker, self.kill_pool_process, self.freeze_worker]
        kinds += [self.kill_redis, self.freeze_redis]
        fault, turn, share = self.rng.choice(kinds), self.rng.randrange(6), self.rng.random()
        awake = [worker for worker in self.workers if worker not in self.frozen]
        if not awake:
            self.thaw(float("inf"))
            awake = self.workers
        fault(awake[turn % len(awake)], share)
        self.done[fault.__name__] += 1
        self.thaw(time.monotonic())

    def thaw(self, now):
        for worker in [worker for worker, until in self.frozen.items() if until <= now]:
            worker.thaw()
            del self.frozen[worker]

    def kill_worker(self, worker, _):
        worker.kill()
        worker.start()

    def kill_pool_process(self, worker, share):
        pool = worker.wait_until(lambda: worker.family()[1:])
        with suppress(psutil.NoSuchProcess):
            pool[int(share * len(pool))].kill()

    def freeze_worker(self, worker, share):
        """For up to half as long again as a lease."""
        worker.freeze()
        self.frozen[worker] = time.monotonic() + 30 * share**2

    def kill_redis(self, _, share):
        server = self._some_primary()
        server.kill()
        time.sleep(self.longest_outage * share**2)
        if is_managed := isinstance(self.live.topology, Managed):
            self.live.topology.promote_replica()
        server.start()
        if is_managed:
            self.live.topology.follow_primary()
        self._await_replicas()

    def freeze_redis(self, _, share):
        server = self._some_primary()
        server.freeze()
        time.sleep(self.longest_outage * share**2)
        server.thaw()
        self._await_replicas()

    def _some_primary(self):
        server = self.live.topology.primary(self.rng.randrange(16384))
        self.primaries.add(server.port)
        return server

    def _await_replicas(self):
        """No replica can save a job from the loss of all its copies."""
        if self.replicas:
            time.sleep(1)
            eventually(self.live.topology.is_settled, 120)


def produce(ledger, boards, batch):
    ledger.submit([{"boards": batch}, {"boards": [PUZZLE] * 300, "check": "solutions"}])
    ledger.submit([{"board": board, "check": "solutions"} for board in boards[:50]])
    ledger.submit([{"board": board} for board in boards[80:]])
    for board in boards[50:80]:
        ledger.submit([{"board": board}])


def reuse_ids(ledger, boards):
    """Give the IDs of the oldest ended batch, and of some ended jobs, to other jobs."""
    ended = [job_id for job_id in ledger.first_seen if not job_id.startswith("celery-")]
    batches = [job_id for job_id in ended if len(ledger.jobs[job_id].get("boards", ())) == BATCH]
    singles = [job_id for job_id in ended if "board" in ledger.jobs[job_id]]
    for job_id in batches[:1]:
        ledger.reuse(job_id, {"boards": ledger.jobs[job_id]["boards"][::-1]})
    for job_id, board in zip(singles[:5], boards, strict=False):
        ledger.reuse(job_id, {"board": board})


def observe(ledgers):
    return sum(ledger.observe() for ledger in ledgers)


def soak(live, seed, jobs, rounds, replicas):
    rng = random.Random(seed)
    deadline = time.monotonic() + MOST_SECONDS
    faults = Faults(live, rng, replicas)
    clients = [Client(live.url, tenant=name, **live.settings) for name in ("default", "other")]
    ledgers = [Ledger(client, deadline) for client in clients]
    boards = mixed_boards(max(jobs, 2 * BATCH), seed)
    callers = CeleryCallers(live, ledgers[0], replicas)
    with ThreadPoolExecutor(3) as producers:
        for turn in range(rounds):
            some = boards[jobs * turn // rounds : jobs * (turn + 1) // rounds]
            ledger = ledgers[turn % len(ledgers)]
            start = rng.randrange(BATCH)
            producing = [
                producers.submit(produce, ledger, some, boards[start : start + BATCH]),
                producers.submit(callers.send, some[:50]),
                producers.submit(reuse_ids, ledger, some),
            ]
            time.sleep(rng.uniform(0.02, 0.3))  # So that the fault finds work under way.
            faults.strike()
            for producer in producing:
                producer.result()
            time.sleep(rng.uniform(0, 1.5))
            observe(ledgers)
    faults.thaw(float("inf"))
    settled_by = min(deadline, time.monotonic() + 180)
    while observe(ledgers) and time.monotonic() < settled_by:
        time.sleep(1)
    time.sleep(3)  # A worker that has just woken has its chance to change something.

    found, accepted, totals = Counter(), [], live.client.status().totals
    for ledger in ledgers:
        found.update(ledger.audit())
        accepted += [*ledger.jobs.values(), *ledger.forgotten]
    found["Celery callers without the right reply"] = callers.without_the_right_reply()
    found["counted twice or not at all"] = abs(totals.jobs["done"] - len(accepted))
    found["workers that died by themselves"] = sum(not w.alive for w in faults.workers)
    batches = [job["boards"] for job in accepted if "boards" in job]
    print(f"seed {seed}: {len(accepted) - len(batches):,} jobs,", end=" ")
    print(f"and {len(batches)} batches of {sum(map(len, batches)):,} boards in all")
    reused = sum(len(ledger.forgotten) for ledger in ledgers)
    print(f"{len(callers.sent):,} jobs came from Celery callers, and {reused:,} reused an ID")
    print(f"{faults.done.total()} faults: {dict(faults.done)}; {totals.redeliveries} redeliveries")
    print(f"{len(faults.primaries)} different servers were struck while they were primaries")
    print(", ".join(f"{count} {what}" for what, count in found.items()))
    return found.total() == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=100_000)
    parser.add_argument("--faults", type=int, default=60)
    parser.add_argument("--topology", choices=TOPOLOGIES)
    parser.add_argument("--replicas", type=int, default=1)
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="sudokuq-chaos-"))
    topology, replicas = "single", 0
    if options.topology:
        replicas = options.replicas
        topology = partial(TOPOLOGIES[options.topology], replicas=replicas)
    with Deployment(folder, DURABLE, topology) as live:
        passed = soak(live, options.seed, options.jobs, options.faults, replicas)
    if not passed:
        sys.exit(f"FAILED. Logs and data are in {folder}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
