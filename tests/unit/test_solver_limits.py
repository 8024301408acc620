"""Checks that the solver keeps to its budget, is deterministic, and can be interrupted.

Its answers must also be the same in any batch, thread or forked process.
"""

import multiprocessing
import random
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sudokuq import validate, validate_many
from tests.support.boards import HARD, tangled_rules

EMPTY = "." * 81
BUDGETS = [1, 8, 9, *(round(1.7**power) for power in range(5, 25))]
KILLER = {"board": EMPTY, "rules": tangled_rules(9, 40, 4)}


def count(job, **fields):
    verdict = validate(job, check="solutions", **fields)
    return verdict.solutions, verdict.solution


def test_singles_are_free_and_a_guess_is_not():
    easy = "53..7....6..195....98....6.8...6...34..8.3..17...2...6.6....28....419..5....8..79"
    results = validate_many([*HARD, easy], check="solutions", budget=1)
    assert results.solutions.tolist() == ["unknown"] * 3 + ["one"]


@pytest.mark.parametrize("job", [*HARD, EMPTY, "." * 256, KILLER], ids=range(6))
def test_a_growing_budget_goes_once_from_unknown_to_the_right_answer(job):
    right, answers = count(job), [count(job, budget=budget) for budget in BUDGETS]
    unknown = answers.count(("unknown", None))
    assert 0 < unknown < len(answers)
    assert answers[unknown:] == [right] * (len(answers) - unknown)


@pytest.mark.parametrize("budget", BUDGETS[:16])
def test_a_board_gets_the_same_answer_in_any_batch_as_alone(budget):
    jobs = [*HARD, EMPTY, "." * 256, "." * 36, KILLER]
    alone = [count(job, budget=budget) for job in jobs]
    picks = random.Random(budget).choices(range(len(jobs)), k=40)
    rows = validate_many([jobs[index] for index in picks], check="solutions", budget=budget)
    assert [(row.solutions, row.solution) for row in rows] == [alone[index] for index in picks]


def test_a_conflict_is_no_solution_at_any_budget():
    rules = {"cages": [{"sum": 5, "cells": [(0, 0), (4, 4)]}], "anti_knight": True}
    in_row, too_large, knight = {0: 1, 8: 1}, {0: 6}, {2: 3, 13: 3}
    too_small, in_cage = {0: 1, 40: 2}, {0: 2, 40: 2}
    puzzles = [
        [givens.get(cell, 0) for cell in range(81)]
        for givens in (in_row, too_large, knight, too_small, in_cage)
    ]
    assert set(validate_many(puzzles, rules=rules, check="solutions", budget=1).solutions) == {
        "none"
    }
    for other in range(1, 81):
        board = [5 * (cell in (0, other)) for cell in range(81)]
        verdict = validate(board, check="solutions", budget=1)
        assert verdict.solutions == ("unknown" if verdict.valid else "none")


def test_a_sparse_board_that_defeats_plain_search_is_answered():
    """The board is Peter Norvig's example of one that plain backtracking is very slow to refute."""
    board = ".....5.8....6.1.43..........1.5........1.6...3.......553.....61........4........."
    assert count(board) == ("none", None)


@pytest.mark.parametrize(("cages", "length"), [(100, 25), (200, 12), (625, 4)])
def test_the_largest_rules_keep_to_the_budget(cages, length):
    rules = tangled_rules(25, cages, length)
    assert count("." * 625, rules=rules, budget=10_000) == ("unknown", None)


def test_threads_get_the_answers_that_one_thread_gets():
    expected = [*map(count, HARD)]
    with ThreadPoolExecutor(6) as pool:
        assert [*pool.map(count, HARD * 60)] == expected * 60


def test_a_forked_process_gets_the_same_answers():
    expected = [*map(count, HARD)]
    context = multiprocessing.get_context("fork")
    answers = context.SimpleQueue()
    child = context.Process(target=lambda: answers.put([*map(count, HARD)]))
    child.start()
    child.join()
    assert child.exitcode == 0
    assert answers.get() == expected


def test_ctrl_c_ends_a_search():
    rules = tangled_rules(25, 100, 25)
    assert count("." * 625, rules=rules, budget=100) == ("unknown", None)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(1, signal.raise_signal, [signal.SIGINT])
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            count("." * 625, rules=rules, budget=10**15)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)
