"""Times the answers of `include` on classic puzzles, and compares grading with qqwing's.

The method is that of `solver.py`. Each figure includes counting the solutions, if the answer needs
that, and converting the answers to Python values.
"""

import time
from statistics import median

from benchmarks.harness import table
from benchmarks.solver import collections, one_core, time_qqwing
from sudokuq import validate_many
from sudokuq.judge.library import warm_up

TIMED_ANSWERS = ["difficulty", "canonical", "redundant", "hint"]
MIN_PUZZLES = 25


def run(bench):
    warm_up()
    with one_core():
        files = list(collections(bench.puzzles))
        rows = [[name, *_rates(puzzles, bench.runs)] for name, puzzles in files]
        basic = [_basic_row(name, puzzles, bench.runs) for name, puzzles in files]
    return "\n\n".join(
        [
            table(["puzzles a second", *TIMED_ANSWERS], *rows),
            table(
                ["below extreme", "puzzles", "qqwing", "difficulty", "× qqwing"],
                *filter(None, basic),
            ),
        ]
    )


def _rates(puzzles, runs):
    return [
        len(puzzles) / median(_time_sudokuq(puzzles, answer) for _ in range(runs))
        for answer in TIMED_ANSWERS
    ]


def _basic_row(name, puzzles, runs):
    """Compare on the puzzles below `extreme`, if there are enough. On the others qqwing guesses."""
    grades = validate_many(puzzles, include=["difficulty"]).included["difficulty"]
    basic = [
        each for each, grade in zip(puzzles, grades, strict=True) if grade["level"] != "extreme"
    ]
    if len(basic) < MIN_PUZZLES:
        return None
    theirs = median(_time_qqwing_grading(basic) - _time_qqwing_grading([]) for _ in range(runs))
    ours = median(_time_sudokuq(basic, "difficulty") for _ in range(runs))
    return [name, len(basic), len(basic) / theirs, len(basic) / ours, theirs / ours]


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
