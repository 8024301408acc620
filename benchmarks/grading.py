"""Times `extract` with `score` on one core, for typical replies and for the worst texts."""

import random
import time
from statistics import median

from benchmarks.harness import table
from benchmarks.solver import one_core
from sudokuq import validate_many
from sudokuq.judge.library import warm_up
from tests.support.boards import PUZZLE, SOLVED
from tests.support.replies import MARKS, PLAIN_WRAPPERS, prose, written

REPLIES, REPLY_BYTES = 10_000, 2_048
DIGITS = "123456789"
FILLERS = ["1", "1 ", "1 2 3 4\n", "<think>", "<answer>", "\\boxed{", "[\n1,", "Row 1: ", "| a "]


def run(bench):
    warm_up()
    rng = random.Random(0)
    relabellings = ["".join(rng.sample(DIGITS, 9)) for _ in range(REPLIES)]
    puzzles, solutions = (
        [grid.translate(str.maketrans(DIGITS, each)) for each in relabellings]
        for grid in (PUZZLE, SOLVED)
    )
    replies = [_reply(rng, *grids) for grids in zip(puzzles, solutions, strict=True)]
    with one_core():
        plain = _seconds(solutions, puzzles, 1, bench.runs, extract=False)
        typical = _seconds(replies, puzzles, 1, bench.runs)
        worst = [_worst_row(filler, bench.runs) for filler in FILLERS]
    rates = table(
        ["scored", "a second", "× bare grids"],
        ["bare grids", REPLIES / plain, 1.0],
        ["replies of 2 KB, with `extract`", REPLIES / typical, plain / typical],
    )
    return f"{rates}\n\n{table(['1 MiB of', 'seconds', '× the time for a quarter of it'], *worst)}"


def _reply(rng, puzzle, solution):
    """Prose with the puzzle in it, then the solution in any form, and a closing sentence."""
    wrappers = rng.choice([PLAIN_WRAPPERS, MARKS])
    text = f"{written(rng, puzzle, 9)}\n{prose(rng)}\n{written(rng, solution, 9, wrappers)}\n"
    text += prose(rng, 1)
    return f"{prose(rng, 40)[: max(0, REPLY_BYTES - len(text) - 2)]}:\n{text}"


def _worst_row(filler, runs):
    quarter, whole = (
        _seconds([filler * (length // len(filler))], [PUZZLE], 0, runs) for length in (2**18, 2**20)
    )
    return [f"`{filler!r}`".replace("|", "\\|"), whole, whole / quarter]


def _seconds(texts, puzzles, expected, runs, extract=True):
    times = []
    for _ in range(runs):
        began = time.process_time()
        scores = validate_many(texts, puzzles, extract=extract, include=["score"]).score
        times.append(time.process_time() - began)
        if (scores != expected).any():
            raise SystemExit(f"a wrong score for {texts[(scores != expected).argmax()][-999:]!r}")
    return median(times)
