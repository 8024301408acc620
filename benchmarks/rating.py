"""Grades and hints for rated puzzles on one core, and how the ratings agree with the file's."""

import time
from statistics import median

import numpy as np

from benchmarks.harness import percentiles, table
from benchmarks.solver import one_core
from sudokuq import validate, validate_many
from sudokuq.judge.library import warm_up
from tests.support.steps import spearman


def run(bench):
    if not bench.rated:
        return "Give RATED, a file whose lines end in a puzzle and its rating."
    lines = [line.split() for line in bench.rated.read_text().splitlines()]
    puzzles, theirs = [line[-2] for line in lines], np.array([line[-1] for line in lines], float)
    warm_up()
    with one_core():
        runs = [_grade(puzzles) for _ in range(bench.runs)]
        hints = [seconds for puzzle in puzzles for seconds in _time_hints(puzzle)]
    rate, ours = len(puzzles) / median(seconds for seconds, _ in runs), runs[0][1]
    subsets = {"all": theirs > 0, "rated 6.2 or more": theirs >= 6.2}
    return "\n\n".join(
        [
            table(
                ["puzzles", "count", "Spearman's correlation", "within 0.3, %"],
                *[[name, *_agreement(ours[some], theirs[some])] for name, some in subsets.items()],
            ),
            table(
                ["grades a second", "hints", "a hint's p50, ms", "p99, ms", "slowest, ms"],
                [rate, len(hints), *percentiles(hints), 1000 * max(hints)],
            ),
        ]
    )


def _grade(puzzles):
    began = time.process_time()
    grades = validate_many(puzzles, include=["difficulty"]).included["difficulty"]
    seconds = time.process_time() - began
    if not all(grade and grade["rating"] for grade in grades):
        raise SystemExit("a puzzle got no rating")
    return seconds, np.array([grade["rating"] for grade in grades])


def _time_hints(puzzle):
    """Follow the hints to the solution, and yield the time of each."""
    board = np.array(validate(puzzle, include=["board"]).board)
    while not board.all():
        began = time.process_time()
        hint = validate(board, puzzle=puzzle, include=["hint"]).hint
        yield time.process_time() - began
        board[hint.cell] = hint.value


def _agreement(ours, theirs):
    return len(ours), spearman(ours, theirs), 100 * np.mean(abs(ours - theirs) < 0.31)
