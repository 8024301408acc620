"""What the benchmarks share: a fresh Redis, timing, and tables."""

import gc
import os
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module, reload
from pathlib import Path
from statistics import median, quantiles

from tests.support.boards import mixed_boards
from tests.support.deployment import Deployment
from tests.support.servers import DURABLE


@dataclass
class Bench:
    runs: int
    durable: bool
    puzzles: list[Path]
    plot: Path | None
    variants: Path | None
    rated: Path | None = None

    @contextmanager
    def deployment(self, topology="single"):
        with (
            tempfile.TemporaryDirectory() as folder,
            Deployment(Path(folder), DURABLE if self.durable else None, topology) as live,
        ):
            yield live

    @contextmanager
    def ours(self, topology="single"):
        """One worker of two processes, like each peer."""
        with self.deployment(topology) as live:
            live.pool = live.worker(processes=2)
            live.client.wait_many(live.client.submit_many(mixed_boards(1_000)))
            yield live

    @contextmanager
    def peer(self, name):
        with self.deployment() as live:
            # A peer's module connects as it is loaded, so it is loaded anew for each Redis.
            os.environ["SUDOKUQ_REDIS_URL"] = live.url
            name = f"benchmarks.peers.with_{name}"
            module = reload(sys.modules[name]) if name in sys.modules else import_module(name)
            live.spawn([sys.executable, *module.WORKER])
            module.each(mixed_boards(1_000))
            yield live, module

    def rate(self, judge, boards):
        """The median of boards a second. `judge` returns whether each board is valid."""
        return len(boards) / self.seconds(lambda: judge(boards), validity(len(boards)))

    def seconds(self, work, expected):
        times = []
        for _ in range(self.runs):
            gc.collect()
            began = time.perf_counter()
            answer = work()
            times.append(time.perf_counter() - began)
            if answer != expected:
                raise SystemExit(f"wrong answers from {work}")
        return median(times)


def commands_run(live):
    """How many commands Redis has run, those inside scripts too. It costs one on each server."""
    return sum(each.raw.info("stats")["total_commands_processed"] for each in live.topology.servers)


def validity(count):
    """The right answers for `mixed_boards(count)`."""
    return [index % 10 != 0 for index in range(count)]


def percentiles(seconds):
    """p50 and p99, in milliseconds."""
    cuts = quantiles(seconds, n=100, method="inclusive")
    return 1000 * cuts[49], 1000 * cuts[98]


def table(header, *rows):
    def cell(value):
        if isinstance(value, str):
            return value
        return f"{value:,.0f}" if value >= 100 or isinstance(value, int) else f"{value:#.3g}"

    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)
