"""Jobs over HTTP, a request each, on 64 connections."""

import asyncio
import time
from statistics import median

import uvloop

from benchmarks.harness import percentiles, table, validity
from benchmarks.one_job import start_fastapi
from tests.support.boards import mixed_boards
from tests.support.web import Connection

CONNECTIONS = 64


def run(bench):
    with bench.peer("celery") as (live, celery):
        port = start_fastapi(live)
        stock = _measure(
            bench, port, 4_000, lambda ids: celery.collect([celery.app.AsyncResult(i) for i in ids])
        )
    with bench.ours() as live:
        ours = _measure(
            bench,
            live.gateway().port,
            20_000,
            lambda ids: [status.result.valid for status in live.client.wait_many(ids)],
        )
    return table(
        ["HTTP", "accepted a second", "p50, ms", "p99, ms", "ended a second", "× the peer"],
        ["FastAPI and stock Celery", *stock, 1.0],
        ["sudokuq", *ours, ours[-1] / stock[-1]],
    )


def _measure(bench, port, count, collect):
    boards, runs = mixed_boards(count), []
    for _ in range(bench.runs):
        began = time.perf_counter()
        job_ids, times = uvloop.run(_post_all(port, boards))
        accepted = time.perf_counter() - began
        if collect(job_ids) != validity(count):
            raise SystemExit("wrong answers")
        runs.append((count / accepted, *percentiles(times), count / (time.perf_counter() - began)))
    return [median(column) for column in zip(*runs, strict=True)]


async def _post_all(port, boards):
    job_ids, times, todo = [None] * len(boards), [], enumerate(boards)

    async def post_some():
        async with Connection(port) as connection:
            for index, board in todo:
                began = time.perf_counter()
                _, status = await connection.request("POST", "/v1/jobs", {"board": board})
                times.append(time.perf_counter() - began)
                job_ids[index] = status["id"]

    await asyncio.gather(*(post_some() for _ in range(CONNECTIONS)))
    return job_ids, times
