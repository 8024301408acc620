"""Peak memory of the command and the workers, and what a job and a board cost Redis. Linux only."""

import re
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import table
from benchmarks.throughput import submit_batches
from tests.support.boards import mixed_boards
from tests.support.processes import SUDOKUQ

# A small go-between, because a child's peak starts from the size of the process that forked it.
_PEAK_OF = """
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(status, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run(bench):
    million = mixed_boards(1_000_000)
    small, large = _peaks(bench, million[:100_000]), _peaks(bench, million)
    memory = table(
        ["peak memory, MB", "100,000 boards", "1,000,000 boards", "ratio"],
        *[[name, small[name], large[name], large[name] / small[name]] for name in small],
    )
    costs = table(
        ["each", "bytes waiting", "bytes finished", "Redis, µs", "worker, µs", "processes a Redis"],
        ["job, by `submit` and `wait`", *_costs(bench, million[:3_000], _one_by_one, queued=False)],
        ["job, by `submit_many`", *_costs(bench, million[:100_000], _as_jobs)],
        ["board of a batch", *_costs(bench, million, submit_batches)],
    )
    return f"{memory}\n\n{costs}"


def _peaks(bench, boards):
    peaks = {}
    with bench.ours() as live:
        file = live.folder / "boards.txt"
        file.write_text("\n".join(boards))
        for command, expected in (("check", 1), ("submit --wait", 1), ("submit --batch", 0)):
            measured = [sys.executable, "-c", _PEAK_OF, *SUDOKUQ, *command.split(), file]
            status, kilobytes = map(int, subprocess.check_output(measured, env=live.env()).split())
            if status != expected:
                raise SystemExit(f"sudokuq {command} exited with {status}")
            peaks[f"`sudokuq {command}`"] = kilobytes / 1024
        peaks["a worker's largest process"] = max(map(_peak_megabytes, live.pool.family()))
    return peaks


def _peak_megabytes(process):
    return (
        int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024
    )


def _as_jobs(client, boards):
    return client.submit_many(boards)


def _one_by_one(client, boards):
    return [client.wait(client.submit(board)).id for board in boards]


def _costs(bench, boards, submit, queued=True):
    """CPU covers accepting, judging, storing and reading. `queued` holds the workers at first."""
    with bench.ours() as live:
        client, raw = live.client, live.redis.raw

        def data_bytes():
            info = raw.info("memory")
            return info["used_memory"] - info["mem_clients_normal"] - info["mem_aof_buffer"]

        def cpu():
            return [
                sum(sum(p.cpu_times()[:2]) for p in s.family()) for s in (live.redis, live.pool)
            ]

        empty, before = data_bytes(), cpu()
        if queued:
            live.pool.freeze()
        job_ids = submit(client, boards)
        waiting = (data_bytes() - empty) / len(boards) if queued else ""
        live.pool.thaw()
        for status in client.wait_many(job_ids) if queued else ():
            if status.progress:
                list(client.parts(status.id))
        redis_cpu, worker_cpu = [
            1e6 * (b - a) / len(boards) for a, b in zip(before, cpu(), strict=True)
        ]
        finished = (data_bytes() - empty) / len(boards) if queued else ""
    return waiting, finished, redis_cpu, worker_cpu, worker_cpu / redis_cpu
