"""Check that memory, connections and keys stay flat over 100,000 submissions and polls."""

import sys
import tempfile
from pathlib import Path

import psutil

from tests.support.boards import mixed_boards
from tests.support.deployment import Deployment
from tests.support.processes import eventually

WARM_UP, JOBS = 10_000, 100_000
AT_ONCE = 10  # Few, so that this is many messages and many waits too.
MOST_GROWTH_MB = 3


def exercise(client, jobs):
    boards = mixed_boards(AT_ONCE)
    for _ in range(jobs // AT_ONCE):
        job_ids = [client.submit(board) for board in boards]
        client.wait(job_ids[-1])
        for job_id in job_ids:
            client.get(job_id)


def measure(live, workers):
    processes = {"client": psutil.Process()}
    for number, worker in enumerate(workers, 1):
        processes[f"worker {number}"], processes[f"pool process {number}"] = worker.family()
    figures = {f"{name}, MB": p.memory_info().rss / 1e6 for name, p in processes.items()}
    return figures | {"connections": live.redis.raw.info("clients")["connected_clients"]}


def main():
    with tempfile.TemporaryDirectory() as folder, Deployment(Path(folder), result_ttl=5) as live:
        workers = [live.worker(), live.worker()]
        exercise(live.client, WARM_UP)
        before = measure(live, workers)
        exercise(live.client, JOBS)
        after = measure(live, workers)
        eventually(lambda: not live.redis.job_keys(), what="every job's keys to expire")

    for name in before:
        print(
            f"{name}: {before[name]:.4g} after {WARM_UP:,} jobs, {after[name]:.4g} {JOBS:,} later"
        )
    print("no key is left for any job")
    allowed = dict.fromkeys(before, MOST_GROWTH_MB) | {"connections": 0}
    if grown := [name for name in before if after[name] - before[name] > allowed[name]]:
        sys.exit(f"FAILED. These grew: {grown}")


if __name__ == "__main__":
    main()
