"""From submitting one job to holding its result, while the service is under bulk load."""

import multiprocessing

from benchmarks.harness import percentiles, table
from benchmarks.one_job import JOBS_PER_RUN, time_one_job
from benchmarks.throughput import submit_batches
from sudokuq import Client
from tests.support.boards import mixed_boards


def run(bench):
    million = mixed_boards(1_000_000)
    with bench.ours() as live:
        client = live.client

        def one(board):
            return client.wait(client.submit(board)).result.valid

        def times_until_judged(boards):
            while client.status().totals.boards < boards:
                boards += 10
                yield from (time_one_job(one) for _ in range(10))

        idle = [time_one_job(one) for _ in range(JOBS_PER_RUN * bench.runs)]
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
