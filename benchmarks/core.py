"""Times the rule check in process, and `sudokuq check` on large files. No Redis is involved."""

import csv
import ctypes
import subprocess
import tempfile
import tracemalloc
from collections import deque
from pathlib import Path

import numpy as np
import pyarrow.csv
import pyarrow.parquet

from benchmarks.harness import table, validity
from benchmarks.peers.plain import is_valid
from sudokuq import validate, validate_many
from sudokuq.judge.library import warm_up
from tests.support.boards import mixed_boards
from tests.support.processes import run_command

ROWS = 1_000_000


def run(bench):
    warm_up()
    texts = mixed_boards(ROWS)
    array = np.frombuffer("".join(texts).encode(), np.uint8).reshape(-1, 9, 9) - ord("0")
    return "\n\n".join(
        [_rule_check(bench, texts, array), _memory_growth(bench, array), _table_files(bench)]
    )


def _rule_check(bench, texts, array):
    """Return a table of the time per board, for sudokuq and for plain C and Python loops."""
    methods = {
        "a C loop, `cc -O3`: valid or not": (_compile_c_checker(), array),
        "a Python loop: valid or not": (lambda boards: [*map(is_valid, boards)], texts[:20_000]),
        "`validate_many`, an array": (_valid, array),
        "`validate_many`, a list of strings": (_valid, texts),
        "`validate` in a loop": (
            lambda boards: [validate(b).valid for b in boards],
            texts[:20_000],
        ),
    }
    times = {
        name: 1e9 * _seconds(bench, *method) / len(method[1]) for name, method in methods.items()
    }
    in_c = next(iter(times.values()))
    rows = [[name, ns, ns / in_c] for name, ns in times.items()]
    return table(["the rule check", "ns a board", "× the C loop's time"], *rows)


def _memory_growth(bench, array):
    """Return a table of time and memory for one million boards, and for ten million."""
    rows = []
    for boards in (array, np.tile(array, (10, 1, 1))):
        tracemalloc.start()
        results = validate_many(boards)
        kept, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        rows.append([f"{len(results):,}", _seconds(bench, _valid, boards), kept / 1e6, peak / 1e6])
    return table(["boards in an array", "seconds", "results, MB", "peak, MB"], *rows)


def _seconds(bench, check, boards):
    """Return the median time of `check(boards)`, and verify its answers."""
    expected = np.array(validity(len(boards)))
    return bench.seconds(lambda: np.array_equal(check(boards), expected), True)


def _valid(boards):
    return validate_many(boards).valid


def _compile_c_checker():
    """Compile `peers/plain.c`, and return a function that checks an array of boards with it."""
    with tempfile.TemporaryDirectory() as folder:
        source, built = Path(__file__).parent / "peers/plain.c", f"{folder}/plain.so"
        subprocess.run(["cc", "-O3", "-shared", "-fPIC", "-o", built, source], check=True)
        library = ctypes.CDLL(built)

    def check(boards):
        valid = np.empty(len(boards), np.bool_)
        library.check(boards.ctypes, ctypes.c_long(len(boards)), valid.ctypes)
        return valid

    return check


def _table_files(bench):
    """Return a table of the time to check a CSV and a Parquet file, beside only reading the CSV."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "answers.csv"
        with path.open("w") as file:
            file.write("quizzes,solutions\n")
            file.writelines(f"{'0' * 50}{board[50:]},{board}\n" for board in mixed_boards(ROWS))
        texts = pyarrow.csv.ConvertOptions(column_types={"quizzes": "str", "solutions": "str"})
        parquet = path.with_suffix(".parquet")
        pyarrow.parquet.write_table(pyarrow.csv.read_csv(path, convert_options=texts), parquet)

        def read():
            with path.open(newline="") as file:
                reader = csv.reader(file)
                deque(reader, maxlen=0)
                return reader.line_num

        def check(file):
            return bench.seconds(
                lambda: run_command("check", file).stdout.splitlines()[-1],
                "1,000,000 boards: 900,000 valid, 100,000 invalid; 900,000 solved",
            )

        seconds = {
            "Python's `csv`, reading only": bench.seconds(read, ROWS + 1),
            "`sudokuq check` on CSV, start-up included": check(path),
            "the same on Parquet": check(parquet),
        }
    reading = next(iter(seconds.values()))
    return table(
        ["a million puzzles and solutions", "seconds", "× csv"],
        *([name, taken, taken / reading] for name, taken in seconds.items()),
    )
