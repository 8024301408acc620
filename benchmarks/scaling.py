"""A batch of hard puzzles on one worker of one process, and on two."""

from dataclasses import replace
from statistics import median

from benchmarks import solver
from benchmarks.harness import table

PUZZLES = 20_000


def run(bench):
    """Uses the last puzzle file, so give the hardest last."""
    name, originals = solver.collections(bench.puzzles)[-1]
    puzzles = [originals[at % len(originals)] for at in range(PUZZLES)]
    alone, together = [], []
    with bench.deployment() as live:

        def unique():
            job_id = live.client.submit({"boards": puzzles, "check": "solutions"})
            return live.client.wait(job_id, 600).counts.solutions.one

        # In turns, because a shared machine's speed drifts from one minute to the next.
        once = replace(bench, runs=1)
        live.worker(processes=1)
        for _ in range(bench.runs):
            alone.append(PUZZLES / once.seconds(unique, PUZZLES))
            second = live.worker(processes=1)
            together.append(PUZZLES / once.seconds(unique, PUZZLES))
            second.terminate()
    return table(
        [f"a batch of {PUZZLES:,} from {name}", "puzzles a second", "× one worker"],
        ["one worker", median(alone), 1.0],
        ["two workers", median(together), median(together) / median(alone)],
    )
