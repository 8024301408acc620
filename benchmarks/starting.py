"""How long judging waits for Numba: in a new worker, and in a program that calls `validate`."""

import subprocess
import sys
import time
from statistics import median

from benchmarks.harness import table
from tests.support.boards import PUZZLE

CALLS = 3_000
_TIME_CALLS = f"""
import time, sudokuq
times = []
for _ in range({CALLS}):
    began = time.perf_counter()
    assert sudokuq.validate({PUZZLE!r}, include=["hint"]).hint
    times.append(time.perf_counter() - began)
print(times[0], max(times[1:]), sum(times))
"""
_FILL_CACHE = "from sudokuq.judge.library import warm_up; warm_up()"


def run(bench):
    runs = [_one_run(bench) for _ in range(min(bench.runs, 3))]
    names = [
        "a new worker's first verdict",
        "the first `validate` of a hint",
        f"the slowest of the next {CALLS - 1:,}",
        f"all {CALLS:,}",
    ]
    rows = []
    for name, pairs in zip(names, zip(*runs, strict=True), strict=True):
        cold, warm = map(median, zip(*pairs, strict=True))
        rows.append([name, cold, warm, cold / warm])
    return table(["seconds", "cold cache", "warm cache", "ratio"], *rows)


def _one_run(bench):
    """Each figure's time with a cold cache, and with a warm one."""
    figures = []
    for measure in (_first_verdict, _validate_calls):
        with bench.deployment() as live:
            cache = {"NUMBA_CACHE_DIR": str(live.folder / "numba")}
            cold = measure(live, cache)
            subprocess.run([sys.executable, "-c", _FILL_CACHE], env=live.env(**cache), check=True)
            figures += zip(cold, measure(live, cache), strict=True)
    return figures


def _first_verdict(live, cache):
    job_id, began = live.client.submit(PUZZLE, include=["hint"]), time.perf_counter()
    worker = live.worker(processes=2, wait=False, **cache)
    if not live.client.wait(job_id).result.hint:
        raise SystemExit("wrong answer")
    seconds = time.perf_counter() - began
    worker.terminate()
    return [seconds]


def _validate_calls(live, cache):
    output = subprocess.check_output([sys.executable, "-c", _TIME_CALLS], env=live.env(**cache))
    return map(float, output.split())
