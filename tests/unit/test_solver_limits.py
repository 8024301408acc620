"""The solver keeps to its budget and its memory, and can be paused, shared and interrupted."""

import multiprocessing
import random
import signal
import threading
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pytest

from sudokuq import validate
from sudokuq.core import solver
from sudokuq.core.board import SYMBOLS, translate
from sudokuq.core.rules import build_rules
from sudokuq.core.solutions import DEFAULT_BUDGET, Count
from sudokuq.core.solver import count_solutions, search, warm

# Each has one solution, and singles do not find it.
HARD_TEXTS = [
    ".....8....8...47....2.5.49...8...6..2...71.4..7.8....93........4..2.51.....49..5.",
    "....7...29..2.4.8..4....3.....68...3.....7..1..61.94.7.7.....3.1.9......2.....6..",
    "..6....9579....84.....2.3...5.6.......9.1..........75.2....15....8..2...4..89..3.",
]
HARD = [translate(text, SYMBOLS) for text in HARD_TEXTS]
EMPTY = bytes(81)
CLASSIC = build_rules(9)


@pytest.fixture(autouse=True)
def no_warm_solver(monkeypatch):
    monkeypatch.setattr(warm, "idle", OrderedDict())


@pytest.fixture
def searched(monkeypatch):
    """The puzzles that reached the SAT solver."""
    puzzles = []

    def spy(rules, puzzle, steps):
        puzzles.append(puzzle)
        return warm.search_warm(rules, puzzle, steps)

    monkeypatch.setattr(solver, "search_warm", spy)
    return puzzles


def counting(puzzles, rules=CLASSIC, budget=DEFAULT_BUDGET):
    stack = np.frombuffer(b"".join(puzzles), np.uint8).reshape(len(puzzles), -1)
    return count_solutions(rules, stack, budget)


def count(puzzle, rules=CLASSIC, budget=DEFAULT_BUDGET):
    return next(counting([puzzle], rules, budget))


def tangled_rules(cages, length):
    """25×25 with scattered cages that one grid meets. An empty board is far beyond any budget."""
    rng = random.Random(1)
    places = {value: [] for value in range(1, 26)}
    for row in range(25):
        for column in range(25):
            places[(5 * row + row // 5 + column) % 25 + 1].append((row, column))
    picks = [rng.sample(range(1, 26), length) for _ in range(cages)]
    listed = [(sum(values), [rng.choice(places[value]) for value in values]) for values in picks]
    return build_rules(25, cages=listed)


@pytest.mark.parametrize("copies", [1, 20])
def test_a_budget_of_one_gives_unknown_on_hard_puzzles(copies):
    assert set(counting(HARD * copies, budget=1)) == {Count("unknown")}


@pytest.mark.parametrize("copies", [1, 20])
def test_any_budget_gives_the_right_answer_or_unknown(copies):
    for puzzle in *HARD, EMPTY:
        right, seen = count(puzzle), set()
        for power in range(16):
            warm.idle.clear()
            seen.update(counting([puzzle] * copies, budget=2**power))
        assert seen == {right, Count("unknown")}


def test_both_searches_draw_on_one_budget():
    def with_steps(steps):
        searcher = search.Searcher(CLASSIC)
        return searcher.count(HARD[0], steps).solutions, searcher._spent

    answer, needed = with_steps(10_000)
    assert answer == "one"
    for steps in range(1, needed - 5):
        answer, spent = with_steps(steps)
        assert answer == "unknown"
        assert steps <= spent <= steps + 5  # A chain of deductions is not cut short.


def test_conflicts_are_none_without_a_search(searched):
    killer = build_rules(9, cages=[(5, [(0, 0), (4, 4)])], anti_knight=True)
    in_row, too_large, knight = {0: 1, 8: 1}, {0: 6}, {2: 3, 13: 3}
    too_small, in_cage = {0: 1, 40: 2}, {0: 2, 40: 2}
    puzzles = [
        bytes(givens.get(cell, 0) for cell in range(81))
        for givens in (in_row, too_large, knight, too_small, in_cage)
    ]
    assert set(counting(puzzles, killer)) == {Count("none")}
    assert not searched


@pytest.mark.parametrize("guest_steps", [1, 2_000], ids=["givens as facts", "givens assumed"])
def test_one_board_leaves_no_mark_on_the_answer_for_another(monkeypatch, guest_steps):
    solutions = [count(puzzle).solution for puzzle in HARD]
    blank = HARD[0].index(0)
    spoilt = [HARD[0][:blank] + bytes([value]) + HARD[0][blank + 1 :] for value in range(1, 10)]
    expected = {puzzle: Count("none") for puzzle in spoilt} | {EMPTY: Count("many")}
    expected[spoilt[solutions[0][blank] - 1]] = Count("one", solutions[0])
    for puzzle, solution in zip(HARD, solutions, strict=True):
        expected[puzzle] = expected[solution] = Count("one", solution)

    monkeypatch.setattr(search, "_STEPS_AS_GUEST", guest_steps)
    rng = random.Random(0)
    for puzzle in rng.choices([*expected], k=150):
        warm.search_warm(CLASSIC, rng.choice(HARD), steps=rng.randint(1, 20))
        assert warm.search_warm(CLASSIC, puzzle, steps=10_000) == expected[puzzle]


def test_a_solver_is_reused_and_replaced_before_it_grows_large():
    rules, sizes = build_rules(4), []
    for _ in range(1_200):
        assert warm.search_warm(rules, bytes(16), steps=100) == Count("many")
        sizes += [searcher._solver.nof_vars() for searcher in warm.idle.values()]
    assert sizes[1] > sizes[0]
    assert max(sizes) <= 4**3 + 500


def test_only_the_latest_rule_sets_stay_warm():
    rule_sets = [build_rules(4) for _ in range(3 * warm.MAX_SOLVERS)]
    for rules in rule_sets:
        count(bytes(16), rules)
    assert list(warm.idle) == rule_sets[-warm.MAX_SOLVERS :]


def test_heavy_solvers_push_each_other_out(monkeypatch):
    monkeypatch.setattr(warm, "MAX_WEIGHT", 2.5 * search.Searcher(CLASSIC).weight)
    for _ in range(5):
        count(EMPTY, build_rules(9))
    assert len(warm.idle) == 2


@pytest.mark.parametrize(("cages", "length"), [(100, 25), (200, 12), (625, 4)])
def test_the_largest_rules_have_a_bounded_formula_and_search(cages, length):
    searcher = search.Searcher(tangled_rules(cages, length))
    assert searcher.weight < 700_000
    assert searcher.count(bytes(625), steps=500) == Count("unknown")


def test_a_puzzle_is_searched_only_when_its_answer_is_asked_for(searched):
    assert list(islice(counting([EMPTY] * 20_000), 3)) == [Count("many")] * 3
    assert len(searched) == 3


def test_iterators_outlive_the_eviction_of_their_solvers():
    iterators = [counting([HARD[0], EMPTY], build_rules(9)) for _ in range(warm.MAX_SOLVERS + 4)]
    for expected in "one", "many":
        assert {next(iterator).solutions for iterator in iterators} == {expected}


def solve(text):
    return validate(text, check="solutions").solution


def test_threads_get_the_answers_that_one_thread_gets():
    expected = [*map(solve, HARD_TEXTS)]
    with ThreadPoolExecutor(6) as pool:
        assert [*pool.map(solve, HARD_TEXTS * 60)] == expected * 60


def test_a_forked_process_can_use_the_solver_that_it_inherits():
    expected = [*map(solve, HARD_TEXTS)]
    context = multiprocessing.get_context("fork")
    answers = context.SimpleQueue()
    child = context.Process(target=lambda: answers.put([*map(solve, HARD_TEXTS)]))
    child.start()
    child.join()
    assert child.exitcode == 0
    assert answers.get() == expected


def test_ctrl_c_ends_a_search_and_drops_its_solver():
    rules = tangled_rules(100, 25)
    assert count(bytes(625), rules, budget=100) == Count("unknown")
    assert rules in warm.idle
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            count(bytes(625), rules, budget=10**9)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)
    assert rules not in warm.idle
    assert count(bytes(625), rules, budget=100) == Count("unknown")
