"""One job at a time on an idle service, beside stock Celery: its latency, and Redis's commands."""

import sys
import time
from contextlib import contextmanager

import uvloop

from benchmarks.harness import commands_run, percentiles, table
from tests.support.boards import SOLVED
from tests.support.processes import answers, unused_port
from tests.support.web import Connection

JOBS_PER_RUN = 500
# Seconds between jobs, and jobs a run. After the longest pause, no process is still parked.
PAUSES = {
    "one after another": (0, JOBS_PER_RUN),
    "50 ms apart": (0.05, 50),
    "0.5 s apart": (0.5, 10),
}
IDLE_SECONDS = 10


def run(bench):
    with bench.peer("celery") as (theirs, celery), bench.ours() as ours:
        client = ours.client

        def one(board):
            return client.wait(client.submit(board)).result.valid

        time.sleep(1)  # The warm-up ends.
        before = commands_run(ours)
        time.sleep(IDLE_SECONDS)
        idle = (commands_run(ours) - before) / IDLE_SECONDS
        judges = {theirs: celery.one, ours: one}
        rows = [[name, *_compare(bench, judges, idle, *each)] for name, each in PAUSES.items()]
        with (
            _over_http(start_fastapi(theirs), "/v1/verdicts") as peer,
            _over_http(ours.gateway().port, "/v1/jobs?wait=10") as gateway,
        ):
            rows += [["over HTTP", *_compare(bench, {theirs: peer, ours: gateway}, idle)]]
    header = ["Celery's p50", "p99", "sudokuq's p50", "p99", "p50 ratio", "commands a job"]
    return f"{table(['ms', *header], *rows)}\n\nAn idle worker costs {idle:.1f} commands a second."


def start_fastapi(live):
    """Return the port of a FastAPI app in front of stock Celery."""
    port = unused_port()
    app = ["benchmarks.peers.with_fastapi:app", "--port", str(port), "--no-access-log"]
    server = live.spawn([sys.executable, "-m", "uvicorn", *app])
    server.wait_until(lambda: answers(f"http://127.0.0.1:{port}/healthz"))
    return port


def time_one_job(judge):
    began = time.perf_counter()
    if judge(SOLVED) is not True:
        raise SystemExit("wrong answer")
    return time.perf_counter() - began


def _compare(bench, judges, idle_commands, pause=0, jobs=JOBS_PER_RUN):
    """The two deployments take turns, so that the machine's changes affect both."""
    times, commands = {live: [] for live in judges}, dict.fromkeys(judges, 0)
    for _ in range(bench.runs):
        for live, judge in judges.items():
            commands[live] -= commands_run(live)
            for _ in range(jobs):
                if pause:
                    time.sleep(pause)
                times[live].append(time_one_job(judge))
            commands[live] += commands_run(live)
    theirs, ours = map(percentiles, times.values())
    live = list(judges)[-1]
    for_a_job = commands[live] / len(times[live]) - idle_commands * pause
    return [*theirs, *ours, ours[0] / theirs[0], for_a_job]


@contextmanager
def _over_http(port, path):
    """Yield a function that judges a board with one request, always on the same connection."""
    loop, connection = uvloop.new_event_loop(), Connection(port)

    def judge(board):
        _, status = loop.run_until_complete(connection.request("POST", path, {"board": board}))
        return status["result"]["valid"]

    loop.run_until_complete(connection.__aenter__())
    yield judge
    loop.run_until_complete(connection.__aexit__())
    loop.close()
