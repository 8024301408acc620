"""From submitting one job to holding its result: on an idle service, and under bulk load."""

import multiprocessing
import time

from benchmarks.harness import percentiles, table
from benchmarks.throughput import submit_batches
from sudokuq import Client
from tests.support.boards import SOLVED, mixed_boards

JOBS_PER_RUN = 500


def run(bench):
    million = mixed_boards(1_000_000)
    with bench.peer("celery") as (_, celery):
        stock = [_time_one_job(celery.one) for _ in range(JOBS_PER_RUN * bench.runs)]
    with bench.ours() as live:
        client = live.client

        def one(board):
            return client.wait(client.submit(board)).result.valid

        def times_until_judged(boards):
            while client.status().totals.boards < boards:
                boards += 10
                yield from (_time_one_job(one) for _ in range(10))

        idle = [_time_one_job(one) for _ in range(JOBS_PER_RUN * bench.runs)]
        queued, arriving = [], []
        while min(len(queued), len(arriving)) < 100 * bench.runs:
            live.pool.freeze()
            submit_batches(client, million)
            goal = client.status().totals.boards + len(million)
            live.pool.thaw()
            queued += times_until_judged(goal)

            goal = client.status().totals.boards + len(million)
            producer = multiprocessing.get_context("fork").Process(
                target=submit_batches, args=(Client(live.url), million)
            )
            producer.start()
            arriving += times_until_judged(goal)
            producer.join()

    rows = {
        "stock Celery, idle": stock,
        "sudokuq, idle": idle,
        "sudokuq, a million boards queued": queued,
        "sudokuq, while another process submits them": arriving,
    }
    idle_p99 = percentiles(idle)[1]
    return table(
        ["submit and wait", "jobs", "p50, ms", "p99, ms", "× sudokuq's idle p99"],
        *[
            [name, len(times), *percentiles(times), percentiles(times)[1] / idle_p99]
            for name, times in rows.items()
        ],
    )


def _time_one_job(judge):
    began = time.perf_counter()
    if judge(SOLVED) is not True:
        raise SystemExit("wrong answer")
    return time.perf_counter() - began
