"""The `sudokuq` command, except that the solver sleeps and then says that there is no solution."""

import sys
import time

SECONDS = 0.2


def _count(_solver, puzzles, counts, _solved):
    from sudokuq.core.solutions import NO_SOLUTION

    for done in range(len(puzzles)):
        time.sleep(SECONDS * (not puzzles[done].any()))  # The warm-up's boards are not empty.
        counts[done] = NO_SOLUTION
        yield done + 1


if __name__ == "__main__":
    sys.modules["numba"] = None  # Sixteen workers start sooner without it.
    from sudokuq.cli import main
    from sudokuq.core.solver import Solver

    Solver.count = _count
    main()
