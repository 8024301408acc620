"""The answers of `include` on classic puzzles, beside qqwing's grading.

It is timed as in `solver.py`. Each figure has the counting that its answer implies, and the reading
of the answers into Python values.
"""

import time
from collections import defaultdict
from statistics import median

from benchmarks.harness import table
from benchmarks.solver import collections, one_core, time_qqwing
from sudokuq import validate_many
from sudokuq.judge.library import warm_up

TIMED = ["difficulty", "canonical", "redundant", "hint"]


def run(bench):
    warm_up()
    with one_core():
        rows = [_row(name, puzzles, bench.runs) for name, puzzles in collections(bench.puzzles)]
    return table(["puzzles a second", "qqwing", TIMED[0], "× qqwing", *TIMED[1:]], *rows)


def _row(name, puzzles, runs):
    seconds = defaultdict(list)
    for _ in range(runs):
        seconds["qqwing"].append(_qqwing(puzzles) - _qqwing([]))
        for answer in TIMED:
            seconds[answer].append(_ours(puzzles, answer))
    theirs, difficulty, *others = [len(puzzles) / median(each) for each in seconds.values()]
    return [name, theirs, difficulty, difficulty / theirs, *others]


def _ours(puzzles, answer):
    began = time.process_time()
    answers = validate_many(puzzles, include=[answer]).included[answer]
    seconds = time.process_time() - began
    if None in answers:
        raise SystemExit(f"{puzzles[answers.index(None)]} got no {answer}")
    return seconds


def _qqwing(puzzles):
    seconds, output = time_qqwing("--solve", "--stats", lines=puzzles)
    if sum(line.startswith("Difficulty") for line in output) != len(puzzles):
        raise SystemExit("qqwing did not grade every puzzle")
    return seconds
