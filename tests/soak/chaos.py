"""Run jobs and batches through random kills and freezes, on default settings: `make chaos`.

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
from functools import cache
from pathlib import Path

import psutil

from sudokuq import Client, Unavailable, validate
from tests.support.boards import PUZZLE, mixed_boards
from tests.support.processes import DURABLE, Deployment

BATCH = 12_000
MOST_SECONDS = 900


class Faults:
    def __init__(self, live, rng):
        self.live, self.rng = live, rng
        self.workers = [live.worker(processes=2) for _ in range(3)]
        self.frozen = {}
        self.done = Counter()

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
        self.live.redis.kill()
        time.sleep(4 * share**2)
        self.live.redis.start()

    def freeze_redis(self, _, share):
        """For up to twice the timeout."""
        self.live.redis.freeze()
        time.sleep(6 * share**2)
        self.live.redis.thaw()


class Ledger:
    """What was accepted, and the first ending that anyone saw for each."""

    def __init__(self, client, deadline):
        self.client, self.deadline = client, deadline
        self.jobs, self.first_seen = {}, {}

    def submit(self, jobs):
        job_ids = None
        while True:
            try:
                job_ids = self.client.submit_many(jobs, ids=job_ids)
                break
            except Unavailable as error:
                job_ids = error.job_ids
                assert time.monotonic() < self.deadline, "Redis never came back"
        self.jobs.update(zip(job_ids, jobs, strict=True))

    def produce(self, boards, batch):
        self.submit([{"boards": batch}, {"boards": [PUZZLE] * 300, "check": "solutions"}])
        self.submit([{"board": board, "check": "solutions"} for board in boards[:50]])
        self.submit([{"board": board} for board in boards[80:]])
        for board in boards[50:80]:
            self.submit([{"board": board}])

    def observe(self):
        """Note new endings, and return how many jobs are still open."""
        pending = [job_id for job_id in list(self.jobs) if job_id not in self.first_seen]
        with suppress(Unavailable):
            for status in self.client.get_many(pending):
                if status and status.ended:
                    self.first_seen[status.id] = status
        return len(self.jobs) - len(self.first_seen)

    def audit(self):
        found = Counter(lost=0, wrong=0, changed=0)
        for (job_id, job), status in zip(
            self.jobs.items(), self.client.get_many(self.jobs), strict=True
        ):
            if not status or job_id not in self.first_seen:
                found["lost"] += 1
                continue
            found["changed"] += status != self.first_seen[job_id]
            right = (
                self._batch_is_right(job, status)
                if "boards" in job
                else status.result == validate(job)
            )
            found["wrong"] += not right
        return found

    def _batch_is_right(self, job, status):
        check = job.get("check", "rules")
        wanted = [_expected(board, check) for board in job["boards"]]
        rows = list(self.client.results(status.id))
        valid = sum(verdict["valid"] for verdict in wanted)
        return (
            [vars(row) for row in rows]
            == [verdict | {"index": at, "ref": None} for at, verdict in enumerate(wanted)]
        ) and (status.counts.valid, status.counts.invalid) == (valid, len(wanted) - valid)


@cache
def _expected(board, check):
    return vars(validate(board, check=check))


def observe(ledgers):
    return sum(ledger.observe() for ledger in ledgers)


def soak(live, seed, jobs, rounds):
    rng = random.Random(seed)
    deadline = time.monotonic() + MOST_SECONDS
    faults = Faults(live, rng)
    ledgers = [Ledger(Client(live.url, tenant=name), deadline) for name in ("default", "other")]
    boards = mixed_boards(max(jobs, 2 * BATCH), seed)
    with ThreadPoolExecutor(1) as producer:
        for turn in range(rounds):
            some = boards[jobs * turn // rounds : jobs * (turn + 1) // rounds]
            ledger = ledgers[turn % len(ledgers)]
            start = rng.randrange(BATCH)
            producing = producer.submit(ledger.produce, some, boards[start : start + BATCH])
            time.sleep(rng.uniform(0.02, 0.3))  # So that the fault finds work under way.
            faults.strike()
            producing.result()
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
        accepted += ledger.jobs.values()
    found["counted twice or not at all"] = abs(totals.jobs["done"] - len(accepted))
    found["workers that died by themselves"] = sum(not w.alive for w in faults.workers)
    batches = [job["boards"] for job in accepted if "boards" in job]
    print(f"seed {seed}: {len(accepted) - len(batches):,} jobs,", end=" ")
    print(f"and {len(batches)} batches of {sum(map(len, batches)):,} boards in all")
    print(f"{faults.done.total()} faults: {dict(faults.done)}; {totals.redeliveries} redeliveries")
    print(", ".join(f"{count} {what}" for what, count in found.items()))
    return found.total() == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=100_000)
    parser.add_argument("--faults", type=int, default=60)
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="sudokuq-chaos-"))
    with Deployment(folder, DURABLE) as live:
        passed = soak(live, options.seed, options.jobs, options.faults)
    if not passed:
        sys.exit(f"FAILED. Logs and data are in {folder}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
