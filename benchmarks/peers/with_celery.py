"""Celery on default settings, with its Redis result backend."""

import os

from celery import Celery
from celery.result import ResultSet

from benchmarks.peers.plain import is_valid

WORKER = ["-m", "celery", "-A", __name__, "worker", "-c", "2"]
CHUNK = 5_000

url = os.environ["SUDOKUQ_REDIS_URL"]
app = Celery("peer", broker=url, backend=url)
check = app.task(is_valid, name="check")


@app.task(name="check_chunk")
def check_chunk(boards):
    return [is_valid(board) for board in boards]


def one(board):
    return check.delay(board).get(60)


def each(boards):
    return collect([check.delay(board) for board in boards])


def chunked(boards):
    sent = [check_chunk.delay(boards[at : at + CHUNK]) for at in range(0, len(boards), CHUNK)]
    return [valid for chunk in collect(sent) for valid in chunk]


def collect(results):
    return ResultSet(results, app=app).join_native(timeout=300)
