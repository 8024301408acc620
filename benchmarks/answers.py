"""Times the answers of `include` on classic puzzles, and compares grading with qqwing's.

The method is that of `solver.py`. Each figure includes counting the solutions, if the answer needs
that, and converting the answers to Python values.
"""

import time
from collections import defaultdict
from statistics import median

from benchmarks.harness import table
from benchmarks.solver import collections, one_core, time_qqwing
from sudokuq import validate_many
from sudokuq.judge.library import warm_up

TIMED_ANSWERS = ["difficulty", "canonical", "redundant", "hint"]


def run(bench):
    warm_up()
    with one_core():
        rows = [_row(name, puzzles, bench.runs) for name, puzzles in collections(bench.puzzles)]
    return table(
        ["puzzles a second", "qqwing", TIMED_ANSWERS[0], "× qqwing", *TIMED_ANSWERS[1:]], *rows
    )


def _row(name, puzzles, runs):
    """Return the table row for one collection: puzzles per second for qqwing and each answer."""
    seconds = defaultdict(list)
    for _ in range(runs):
        seconds["qqwing"].append(_time_qqwing_grading(puzzles) - _time_qqwing_grading([]))
        for answer in TIMED_ANSWERS:
            seconds[answer].append(_time_sudokuq(puzzles, answer))
    qqwing_rate, difficulty, *others = [len(puzzles) / median(each) for each in seconds.values()]
    return [name, qqwing_rate, difficulty, difficulty / qqwing_rate, *others]


def _time_sudokuq(puzzles, answer):
    began = time.process_time()
    answers = validate_many(puzzles, include=[answer]).included[answer]
    seconds = time.process_time() - began
    if None in answers:
        raise SystemExit(f"{puzzles[answers.index(None)]} got no {answer}")
    return seconds


def _time_qqwing_grading(puzzles):
    seconds, output = time_qqwing("--solve", "--stats", lines=puzzles)
    if sum(line.startswith("Difficulty") for line in output) != len(puzzles):
        raise SystemExit("qqwing did not grade every puzzle")
    return seconds
