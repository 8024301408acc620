"""Checks the rule check, for one board and for many, against a naive implementation."""

import pickle
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sudokuq import MalformedJob, validate, validate_many
from sudokuq.judge import judge
from sudokuq.models import parse_job
from sudokuq.store import result_chunks
from tests.support import cases, corpus
from tests.support.boards import CLASHING, PUZZLE, SMALL, SOLVED


def verdict_of(row):
    """Return a batch row's fields, without the two that a single verdict lacks."""
    return row.model_dump(exclude={"index", "ref"})


@pytest.mark.parametrize("size", range(4, 26))
@settings(max_examples=12)
@given(seed=st.integers(0, 2**32), variants=st.booleans(), with_puzzle=st.booleans())
def test_one_board_and_many_agree_with_a_naive_checker(size, seed, variants, with_puzzle):
    jobs = cases.to_check(size, seed, variants, with_puzzle)
    verdicts = [validate(job) for job in jobs]
    assert [*map(cases.comparable, verdicts)] == [*map(cases.expected, jobs)]

    boards, puzzles = ([job[field] for job in jobs] * 6 for field in ("board", "puzzle"))
    results = validate_many(boards, puzzles, rules=jobs[0]["rules"])
    stored = result_chunks.unpack("id", result_chunks.pack(results), has_solutions=False)
    assert [*map(verdict_of, stored[-3:])] == [verdict.model_dump() for verdict in verdicts]
    assert stored.valid.tolist() == [verdict.valid for verdict in verdicts] * 6


@pytest.mark.parametrize("case", corpus.cases(), ids=lambda case: case["name"])
def test_each_case_is_right_in_process(case):
    if "malformed" in case:
        with pytest.raises(MalformedJob, match=case["malformed"]):
            validate(case["job"])
    else:
        corpus.assert_verdict(validate(case["job"]), case["expect"])


def test_conflicts_come_in_the_order_of_the_rules_then_by_value():
    verdict = validate("2211" + "2..." + "." * 8, puzzle="3" + "." * 15)
    assert [(c.rule, c.index, c.value) for c in verdict.conflicts] == [
        ("row", 0, 1),
        ("row", 0, 2),
        ("column", 0, 2),
        ("box", 0, 2),
        ("box", 1, 1),
        ("given", None, 3),
    ]


def test_a_mixed_chunk_gives_each_item_what_it_gets_alone():
    hexadoku = "0" + "*" * 254 + "0"
    items = [
        SOLVED,
        SMALL,
        {"board": SOLVED, "puzzle": CLASHING, "ref": "changed"},
        list(CLASHING),
        PUZZLE[:-1],
        {"board": SMALL, "rules": {"diagonal": True}},
        PUZZLE.replace("7", "é"),
        hexadoku,
        "0" * 256,
        "G" + "0" * 255,
        {"board": "." * 255 + "G", "puzzle": "0" * 256},
        {"board": "G" + "." * 255, "puzzle": SMALL},
        {"board": SMALL, "puzzle": ""},
        {"board": SMALL, "ref": 7},
        {"board": SMALL, "extra": 1, "ref": "kept"},
        "." * 49,
        None,
        " " + SMALL,
        CLASHING,
    ]
    rows = validate_many(items)
    for item, row in zip(items, rows, strict=True):
        if row.error:
            with pytest.raises(MalformedJob):
                validate(item)
        else:
            assert verdict_of(row) == validate(item).model_dump()
    assert [row.index for row in rows if row.error] == [4, 6, 8, 11, 12, 13, 14, 15, 16]
    assert {row.index: row.ref for row in rows if row.ref} == {2: "changed", 14: "kept"}


def test_a_batchs_puzzle_and_rules_apply_to_items_without_their_own():
    other = "2134341212434321"
    items = [SMALL, other, {"board": other, "puzzle": "2" + "." * 15}]
    assert validate_many(items, puzzle="1" + "." * 15).valid.tolist() == [True, False, True]

    items = [SMALL, {"board": SMALL, "rules": {}}]
    assert validate_many(items, rules={"diagonal": True}).valid.tolist() == [False, True]


def test_counting_stops_when_time_is_up_but_always_makes_progress():
    items = ["nonsense", CLASHING, SMALL, PUZZLE]
    results = judge(parse_job({"boards": items}), items, budget=1_000, time_is_up=lambda: True)
    assert results.solutions.tolist() == [None, "none"]


@pytest.mark.parametrize("limit", [{"time_is_up": lambda: True}, {"max_bytes": 100}])
@pytest.mark.parametrize("own_rules", [False, True])
def test_rule_checks_stop_early_with_a_prefix_of_the_full_results(limit, own_rules):
    rules = {"anti_king": True}
    boards = ["11" + "." * 14, "bad", SMALL] * 600
    items = [{"board": board, "ref": str(index)} for index, board in enumerate(boards)]
    if own_rules:
        items = [item | {"rules": rules} for item in items]
    batch = parse_job({"boards": items, "rules": None if own_rules else rules})
    rows = list(judge(batch, items))
    assert [row.ref for row in rows] == [str(index) for index in range(1_800)]
    assert [row.index for row in rows if row.error] == list(range(1, 1_800, 3))
    assert rows[897].conflicts == validate(boards[897], rules=rules).conflicts

    first = list(judge(batch, items, **limit))
    assert 0 < len(first) < 900
    assert first == rows[: len(first)]


def test_a_verdict_built_without_pydantic_validation_equals_a_validated_one():
    for reply in (validate(CLASHING), *validate_many([CLASHING, PUZZLE], check="solutions")):
        validated = type(reply).model_validate(reply.model_dump())
        assert (reply, repr(reply)) == (validated, repr(validated))
        assert pickle.loads(pickle.dumps(reply)) == reply.model_copy(deep=True) == validated


def test_a_chunk_full_of_conflicts_needs_little_more_memory_than_its_result():
    items = ["1" * 625, "." * 625] * 100
    batch = parse_job({"boards": items, "rules": {"anti_king": True, "anti_knight": True}})
    validate_many(items * 10, rules=batch.rules)  # Loads Numba, which must not be measured.
    tracemalloc.start()
    results = judge(batch, items)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * sum(array.nbytes for array in results.conflicts)
    assert results.problems() == list(range(0, 200, 2))
    assert results[198].conflicts == validate(items[198], rules=batch.rules).conflicts
