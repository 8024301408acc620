"""From submitting one job to holding its result: on an idle service, and under bulk load."""

import multiprocessing
import time

from benchmarks.harness import percentiles, table
from benchmarks.throughput import submit_batches
from sudokuq import Client
from tests.support.boards import SOLVED, mixed_boards

TRIPS = 500


def run(bench):
    million = mixed_boards(1_000_000)
    with bench.peer("celery") as (_, celery):
        stock = [_trip(celery.one) for _ in range(TRIPS * bench.runs)]
    with bench.ours() as live:
        client = live.client

        def one(board):
            return client.wait(client.submit(board)).result.valid

        def trips_until_judged(boards):
            while client.status().totals.boards < boards:
                boards += 10
                yield from (_trip(one) for _ in range(10))

        idle = [_trip(one) for _ in range(TRIPS * bench.runs)]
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


def _trip(judge):
    began = time.perf_counter()
    if judge(SOLVED) is not True:
        raise SystemExit("wrong answer")
    return time.perf_counter() - began
