"""From submitting one job to holding its result: on an idle service, and under bulk load."""

import multiprocessing
import subprocess
import sys
import time
from contextlib import contextmanager

from benchmarks.harness import percentiles, table
from benchmarks.throughput import submit_batches
from sudokuq import Client
from tests.support import release
from tests.support.boards import SOLVED, mixed_boards

TRIPS, TRIPS_A_TURN = 500, 50

# For each line of input, some trips' times.
_TIMER = f"""
import sys, time
from sudokuq import Client
client = Client()
def trip():
    began = time.perf_counter()
    assert client.wait(client.submit("{SOLVED}")).result.valid
    return time.perf_counter() - began
for _ in sys.stdin:
    print(*[trip() for _ in range({TRIPS_A_TURN})], flush=True)
"""


def run(bench):
    million = mixed_boards(1_000_000)
    with bench.peer("celery") as (_, celery):
        stock = [_trip(celery.one) for _ in range(TRIPS * bench.runs)]
    first_release, idle = _idle(bench)
    with bench.ours() as live:
        client = live.client

        def one(board):
            return client.wait(client.submit(board)).result.valid

        def trips_until_judged(boards):
            while client.status().totals.boards < boards:
                boards += 10
                yield from (_trip(one) for _ in range(10))

        queued, arriving = [], []
        while min(len(queued), len(arriving)) < 100 * bench.runs:
            live.pool.freeze()
            submit_batches(client, million)
            goal = client.status().totals.boards + len(million)
            live.pool.thaw()
            queued += trips_until_judged(goal)

            goal = client.status().totals.boards + len(million)
            producer = multiprocessing.get_context("fork").Process(
                target=submit_batches, args=(Client(live.url), million)
            )
            producer.start()
            arriving += trips_until_judged(goal)
            producer.join()

    rows = {
        "stock Celery, idle": stock,
        "the first release, idle": first_release,
        "sudokuq, idle": idle,
        "sudokuq, a million boards queued": queued,
        "sudokuq, while another process submits them": arriving,
    }
    idle_p99 = percentiles(idle)[1]
    return table(
        ["submit and wait", "trips", "p50, ms", "p99, ms", "× sudokuq's idle p99"],
        *[
            [name, len(times), *percentiles(times), percentiles(times)[1] / idle_p99]
            for name, times in rows.items()
        ],
    )


def _idle(bench):
    """The two releases take turns, because the machine drifts by more than they differ."""
    with (
        bench.deployment() as old,
        bench.deployment() as new,
        _timer(old, release.install(old.folder)) as first_release,
        _timer(new, [sys.executable]) as today,
    ):
        turns = [(first_release(), today()) for _ in range(1 + TRIPS * bench.runs // TRIPS_A_TURN)]
    return [[trip for turn in times for trip in turn] for times in zip(*turns[1:], strict=True)]


@contextmanager
def _timer(live, python):
    live.worker(processes=2, program=[*python, "-m", "sudokuq"])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*python, "-c", _TIMER], env=live.env(), **pipes) as timer:

        def take_turn():
            print(file=timer.stdin, flush=True)
            return list(map(float, timer.stdout.readline().split()))

        yield take_turn


def _trip(judge):
    began = time.perf_counter()
    if judge(SOLVED) is not True:
        raise SystemExit("wrong answer")
    return time.perf_counter() - began
