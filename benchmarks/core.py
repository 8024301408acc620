"""The rule check alone, and `sudokuq check` on a large CSV file. No Redis."""

import csv
import tempfile
from collections import deque
from pathlib import Path

import numpy as np

from benchmarks.harness import table
from benchmarks.peers.plain import is_valid
from sudokuq.core.vector import find_all_clashes, find_invalid
from sudokuq.judge import judge_chunk
from sudokuq.judge.stacks import parse_chunk
from sudokuq.models import parse_job
from tests.support.boards import mixed_boards
from tests.support.processes import run_command

CHUNK, REPEATS = 4_000, 50
ROWS = 1_000_000


def run(bench):
    return f"{_rule_check(bench)}\n\n{_csv_file(bench)}"


def _rule_check(bench):
    items = mixed_boards(CHUNK)
    batch = parse_job({"boards": items})
    ((rules, _, boards, _),) = parse_chunk(batch, items).stacks
    spoiled = list(range(0, CHUNK, 10))

    def nanoseconds(check, invalid_of):
        """Every repeat is timed, and the last one's answer is checked."""

        def repeat():
            for _ in range(REPEATS):
                answer = check()
            return np.unique(invalid_of(answer)).tolist()

        return 1e9 * bench.seconds(repeat, spoiled) / REPEATS / CHUNK

    times = {
        "plain loops: valid or not": nanoseconds(
            lambda: [not is_valid(board) for board in items], np.flatnonzero
        ),
        "NumPy: valid or not": nanoseconds(lambda: find_invalid(rules, boards), np.flatnonzero),
        "NumPy: every conflict": nanoseconds(
            lambda: find_all_clashes(rules, boards), lambda found: found.heads["board"]
        ),
        "NumPy: every conflict, from text": nanoseconds(
            lambda: judge_chunk(batch, items), lambda rows: rows.problems()
        ),
    }
    plain = next(iter(times.values()))
    return table(
        ["a chunk of 4,000", "ns a board", "× plain loops"],
        *[[name, ns, plain / ns] for name, ns in times.items()],
    )


def _csv_file(bench):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "answers.csv"
        with path.open("w") as file:
            file.write("quizzes,solutions\n")
            file.writelines(f"{'0' * 50}{board[50:]},{board}\n" for board in mixed_boards(ROWS))

        def read():
            with path.open(newline="") as file:
                reader = csv.reader(file)
                deque(reader, maxlen=0)
                return reader.line_num

        reading = bench.seconds(read, ROWS + 1)
        checking = bench.seconds(
            lambda: run_command("check", path).stdout.splitlines()[-1],
            "1,000,000 boards: 900,000 valid, 100,000 invalid",
        )
    return table(
        ["a CSV of a million puzzles and solutions", "seconds", "× csv"],
        ["Python's `csv`, reading only", reading, 1.0],
        ["`sudokuq check`, start-up included", checking, checking / reading],
    )
