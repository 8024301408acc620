"""A batch of hard puzzles on one worker of one process, and on two."""

import random

from benchmarks import solver
from benchmarks.harness import table

PUZZLES = 3_000


def run(bench):
    """Uses the last puzzle file, so give the hardest last."""
    name, originals = solver.collections(bench.puzzles)[-1]
    rng = random.Random(0)
    puzzles = [_disguised(originals[at % len(originals)], rng) for at in range(PUZZLES)]
    rates = []
    with bench.deployment() as live:

        def unique():
            job_id = live.client.submit({"boards": puzzles, "check": "solutions"})
            return live.client.wait(job_id, 600).counts.solutions.one

        for _ in range(2):
            live.worker(processes=1)
            rates.append(PUZZLES / bench.seconds(unique, PUZZLES))
    return table(
        [f"a batch of {PUZZLES:,} from {name}", "puzzles a second", "× one worker"],
        ["one worker", rates[0], 1.0],
        ["two workers", rates[1], rates[1] / rates[0]],
    )


def _disguised(puzzle, rng):
    """As hard, but with other digits, so that no solver has seen it before."""
    return puzzle.translate(str.maketrans("123456789", "".join(rng.sample("123456789", 9))))
