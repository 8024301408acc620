"""Huey on Redis, with process workers and its log turned down."""

import os
import time

from huey import RedisHuey

from benchmarks.peers.plain import is_valid

WORKER = ["-m", "huey.bin.huey_consumer", f"{__name__}.huey", "-w", "2", "-k", "process", "-q"]

huey = RedisHuey("peer", url=os.environ["SUDOKUQ_REDIS_URL"])
check = huey.task()(is_valid)


def each(boards):
    return [_wait(result) for result in [check(board) for board in boards]]


def _wait(result):
    """Huey's own blocking `get` sleeps a tenth of a second at a time, which would flatter us."""
    deadline = time.monotonic() + 60
    while (valid := result.get()) is None and time.monotonic() < deadline:
        time.sleep(0.002)
    return valid
