"""Jobs and boards a second, from the first submission to the last result read."""

import numpy as np

from benchmarks.harness import table, validity
from benchmarks.plot import draw
from tests.support.boards import mixed_boards

BATCH = 50_000


def run(bench):
    few, many, million = mixed_boards(5_000), mixed_boards(50_000), mixed_boards(1_000_000)
    jobs, boards = {}, {}
    with bench.peer("celery") as (_, celery):
        jobs["stock Celery"] = bench.rate(celery.each, few)
        boards["stock Celery, 5,000 boards a task"] = bench.rate(celery.chunked, million)
    for name in ("Dramatiq", "Huey"):
        with bench.peer(name.lower()) as (_, peer):
            jobs[name] = bench.rate(peer.each, few * 2)
    stock, fastest, (chunked,) = jobs["stock Celery"], max(jobs.values()), boards.values()

    with bench.ours() as live:
        client, expected = live.client, np.array(validity(len(million)))

        def valid(job_ids):
            return [status.result.valid for status in client.wait_many(job_ids)]

        def counts():
            ended = client.wait_many(submit_batches(client, million))
            return sum(s.counts.valid for s in ended), sum(s.counts.invalid for s in ended)

        def collected():
            valid = np.concatenate(
                [client.collect(job).valid for job in submit_batches(client, million)]
            )
            return np.array_equal(valid, expected)

        def rows(some):
            return [
                row.valid for job in submit_batches(client, some) for row in client.results(job)
            ]

        jobs["sudokuq, `submit` in a loop"] = bench.rate(
            lambda some: valid([client.submit(board) for board in some]), few * 2
        )
        jobs["sudokuq, `submit_many`"] = bench.rate(
            lambda some: valid(client.submit_many(some)), many
        )
        boards["sudokuq, to the counts"] = len(million) / bench.seconds(counts, (900_000, 100_000))
        boards["sudokuq, every row by `collect`"] = len(million) / bench.seconds(collected, True)
        boards["sudokuq, every row as an object"] = bench.rate(rows, million)

    if bench.plot:
        draw({"jobs a second": jobs, "boards a second, in batches": boards}, bench.plot)
    return "\n\n".join(
        [
            table(
                ["jobs", "jobs a task", "a second", "× stock Celery", "× fastest peer"],
                *[
                    [name, "up to 256" if "sudokuq" in name else "1", n, n / stock, n / fastest]
                    for name, n in jobs.items()
                ],
            ),
            table(
                ["a million boards", "a second", "× chunked Celery"],
                *[[name, n, n / chunked] for name, n in boards.items()],
            ),
        ]
    )


def submit_batches(client, boards):
    starts = range(0, len(boards), BATCH)
    return [client.submit({"boards": boards[start : start + BATCH]}) for start in starts]
