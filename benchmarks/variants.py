"""Times variant rules.

Published puzzles are solved in process, and half-filled boards are checked through the queue.
"""

import json
import random
import time
from functools import partial
from statistics import median

import numpy as np

from benchmarks.harness import table
from sudokuq import validate, validate_many
from sudokuq.core.solutions import DEFAULT_BUDGET, MAX_BUDGET
from sudokuq.judge.library import warm_up
from sudokuq.models.rules import rule_set
from tests.support.boards import as_text, solved_grid
from tests.support.cases import rows_of
from tests.support.constraints import TYPES, true_constraints

PLAYER_BOARDS = 100_000


def run(bench):
    warm_up()
    published = [_published(bench.variants)] if bench.variants else []
    return "\n\n".join([*published, _players(bench)])


def _published(file):
    """Return a table of solving times at two budgets, including parsing and encoding the rules."""
    cases, rows = [*map(json.loads, file.read_text().splitlines())], []
    for budget in (DEFAULT_BUDGET, MAX_BUDGET):
        seconds, answered = [], 0
        for case in cases:
            rule_set.cache_clear()
            began = time.process_time()
            answer = validate(case["job"], budget=budget).solutions
            seconds.append(time.process_time() - began)
            if answer != "unknown" and case["solutions"] not in (answer, None):
                raise SystemExit(f"{case['name']}: {answer}, not {case['solutions']}")
            answered += answer != "unknown"
        rows.append([f"{budget:,}", len(cases), answered, median(seconds), max(seconds)])
    return table(["budget", "puzzles", "answered", "median, s", "slowest, s"], *rows)


def _counts(client, batch):
    return client.collect(client.submit(batch)).counts


def _players(bench):
    """Return a table of batch throughput, with classic rules and with one constraint of each type.

    The boards are half filled, as a player's might be, and a tenth have a random value in one cell.
    """
    rng, numpy_rng = random.Random(1), np.random.default_rng(1)
    grid = solved_grid(9, rng)
    constraints = [c for kind in TYPES for c in true_constraints(kind, rows_of(grid, 9), rng)]
    cells = np.array(grid) * (numpy_rng.random((PLAYER_BOARDS, 81)) < 0.5)
    with_mistake = np.arange(0, PLAYER_BOARDS, 10)
    cells[with_mistake, numpy_rng.integers(81, size=len(with_mistake))] = numpy_rng.integers(
        1, 10, len(with_mistake)
    )
    boards, rates = [*map(as_text, cells.tolist())], {}
    with bench.ours() as live:
        for name, rules in (
            ("classic", None),
            (f"{len(constraints)} constraints", {"constraints": constraints}),
        ):
            counts = partial(_counts, live.client, {"boards": boards, "rules": rules})
            rates[name] = PLAYER_BOARDS / bench.seconds(
                counts, validate_many(boards, rules=rules).counts
            )
    rows = [[name, rate, rate / rates["classic"]] for name, rate in rates.items()]
    return table(["a batch of 100,000 players' boards", "a second", "× classic"], *rows)
