"""Times solution counting against qqwing, a Sudoku solver written in C++.

The two alternate on one core, and are charged the CPU time that they use. Start-up is excluded for
both: qqwing's time on empty input is subtracted, and sudokuq's kernels are loaded before timing
begins. Both read the puzzles as text. qqwing also prints its answers, while sudokuq returns arrays.
"""

import os
import re
import resource
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from sudokuq import validate_many
from sudokuq.judge.library import warm_up

GENERATED = 250  # Puzzles per difficulty level, when no files are given.
# Exactly 81 digits or dots, not touching any other letter, digit or dot.
PUZZLE = re.compile(r"(?<![\w.])[0-9.]{81}(?![\w.])")

Answers = list[str]
"""For each puzzle its only solution, or else "none", "many" or "unknown"."""


def run(files: list[Path], runs: int) -> str:
    """Return a Markdown table with a row for each file, or for generated puzzles without files."""
    lines = [
        "| puzzles | count | sudokuq, µs a puzzle | qqwing, µs a puzzle | times as fast |",
        "| --- | ---: | ---: | ---: | ---: |",
    ]
    with one_core():
        for name, puzzles in collections(files):
            ours, theirs = _compare(name, puzzles, runs)
            lines.append(
                f"| {name} | {len(puzzles):,} | {ours:,.1f} | {theirs:,.0f} | {theirs / ours:.1f} |"
            )
    return "\n".join(lines)


def collections(files: list[Path]) -> list[tuple[str, list[str]]]:
    """Return (name, puzzles) for each file, or for two generated sets if there are no files."""
    return [(file.name, _read(file)) for file in files] or [
        (f"generated, {level}", _generate(level)) for level in ("easy", "expert")
    ]


def _compare(name: str, puzzles: list[str], runs: int) -> tuple[float, float]:
    """Return the median microseconds per puzzle of sudokuq and qqwing. Exit if they disagree."""
    warm_up()
    start_up = median(_qqwing([])[0] for _ in range(5))
    ours, theirs = [], []
    for _ in range(runs):
        seconds, our_answers = _sudokuq(puzzles)
        ours.append(seconds)
        seconds, their_answers = _qqwing(puzzles)
        theirs.append(seconds - start_up)
        for puzzle, mine, other in zip(puzzles, our_answers, their_answers, strict=True):
            if mine != other:
                raise SystemExit(f"{name}: for {puzzle} sudokuq says {mine}, qqwing says {other}")
    return median(ours) * 1e6 / len(puzzles), median(theirs) * 1e6 / len(puzzles)


def _sudokuq(puzzles: list[str]) -> tuple[float, Answers]:
    began = time.process_time()
    results = validate_many(puzzles, check="solutions")
    seconds = time.process_time() - began
    return seconds, [
        "".join(str(value) for line in row.solution for value in line)
        if row.solution
        else row.solutions
        for row in results
    ]


def _qqwing(puzzles: list[str]) -> tuple[float, Answers]:
    seconds, output = time_qqwing("--solve", "--count-solutions", lines=puzzles)
    answers, solution = [], ""
    for line in output:
        if PUZZLE.fullmatch(line):
            solution = line
        elif "unique" in line:
            answers.append(solution)
        elif "no solutions" in line or "not possible" in line:
            answers.append("none")
        elif "solutions" in line:
            answers.append("many")
    return seconds, answers


def time_qqwing(*options: str, lines: list[str]) -> tuple[float, list[str]]:
    """Run qqwing on these input lines, and return its CPU seconds and its output lines."""
    began = _child_seconds()
    output = _call_qqwing(*options, lines=lines)
    return _child_seconds() - began, output


def _call_qqwing(*options: str, lines: list[str]) -> list[str]:
    text = "".join(f"{line}\n" for line in lines)
    command = ["qqwing", "--one-line", *options]
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
    return done.stdout.splitlines()


def _child_seconds() -> float:
    """Return the CPU time used so far by child processes that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _generate(level: str) -> list[str]:
    return _call_qqwing("--generate", str(GENERATED), "--difficulty", level, lines=[])


def _read(file: Path) -> list[str]:
    """Return a file's puzzles, except complete grids, which qqwing reports as unsolvable."""
    found = (PUZZLE.search(line) for line in file.read_text().splitlines())
    puzzles = [match[0] for match in found if match and {".", "0"} & set(match[0])]
    if not puzzles:
        raise SystemExit(f"{file}: no line holds a 9×9 puzzle of 81 characters")
    return puzzles


@contextmanager
def one_core() -> Iterator[None]:
    """Pin this process and its children to one core, where the system allows it."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
