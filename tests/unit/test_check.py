"""The rule check, for one board and for a chunk, against a naive checker."""

import pickle
import random
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sudokuq import MalformedJob, validate
from sudokuq.judge import judge_cases, judge_chunk
from sudokuq.models import parse_job
from sudokuq.store.result_chunks import ResultChunk
from tests.support import corpus, naive
from tests.support.boards import CLASHING, PUZZLE, SMALL, SOLVED, as_text, mixed_boards, solved_grid

PRIMES = (5, 7, 11, 13, 17, 19, 23)


def rows_of(cells, size):
    return [cells[start : start + size] for start in range(0, len(cells), size)]


def squarest_box(size):
    return max((rows, size // rows) for rows in range(1, 6) if size % rows == 0 and rows**2 <= size)


def random_cells(size, rng):
    """Anything from a solved grid to noise."""
    if size in PRIMES:
        cells = [(row + column) % size + 1 for row in range(size) for column in range(size)]
    else:
        cells = solved_grid(size, rng)
    blanks, slips = rng.choice([0, 0.5, 0.95]), rng.choice([0, 1, 3, size * size])
    for _ in range(slips):
        cells[rng.randrange(len(cells))] = rng.randint(1, size)
    return [0 if rng.random() < blanks else value for value in cells]


def random_rules(size, rng, variants):
    def some_cells():
        return [divmod(cell, size) for cell in rng.sample(range(size**2), rng.randint(1, size))]

    rules = {}
    if size in PRIMES or (variants and rng.random() < 0.3):
        rules["regions"] = rng.sample(list(range(size)) * size, size**2)
    if variants:
        rules |= {name: rng.random() < 0.4 for name in ("diagonal", "anti_knight", "anti_king")}
        rules["groups"] = [some_cells() for _ in range(rng.randrange(3))]
        rules["cages"] = [
            {"cells": some_cells(), "sum": rng.choice([None, rng.randint(1, 2 * size)])}
            for _ in range(rng.randrange(4))
        ]
    return rules


def verdict_of(row):
    return row.model_dump(exclude={"index", "ref"})


@pytest.mark.parametrize("size", range(4, 26))
@settings(max_examples=12)
@given(seed=st.integers(0, 2**32), variants=st.booleans(), with_puzzle=st.booleans())
def test_one_board_and_a_chunk_agree_with_a_naive_checker(size, seed, variants, with_puzzle):
    rng = random.Random(seed)
    rules = random_rules(size, rng, variants)
    items, verdicts = [], []
    for _ in range(3):
        cells = random_cells(size, rng)
        givens = random_cells(size, rng) if with_puzzle else None
        items.append({"board": as_text(cells), "puzzle": givens and as_text(givens)})
        verdict = validate(items[-1], rules=rules)
        verdicts.append(verdict.model_dump())

        expected = naive.conflicts(
            rows_of(cells, size), squarest_box(size), givens and rows_of(givens, size), rules
        )
        found = [(c.rule, c.index, c.value, tuple(c.cells)) for c in verdict.conflicts]
        assert set(found) == expected
        assert len(found) == len(expected)
        assert (verdict.valid, verdict.complete) == (not expected, 0 not in cells)

    table = judge_chunk(parse_job({"boards": items, "rules": rules}), items)
    stored = ResultChunk.unpack(ResultChunk(0, table).pack())
    assert [verdict_of(row) for row in stored.table.rows()] == verdicts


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
    rows = list(judge_chunk(parse_job({"boards": items}), items).rows())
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
    table = judge_chunk(parse_job({"boards": items, "puzzle": "1" + "." * 15}), items)
    assert [row.valid for row in table.rows()] == [True, False, True]

    items = [SMALL, {"board": SMALL, "rules": {}}]
    table = judge_chunk(parse_job({"boards": items, "rules": {"diagonal": True}}), items)
    assert [row.valid for row in table.rows()] == [False, True]


def test_counting_stops_when_time_is_up_but_always_makes_progress():
    items = ["nonsense", CLASHING, PUZZLE, CLASHING]
    table = judge_chunk(parse_job({"boards": items, "check": "solutions"}), items, stop_at=0)
    assert table.counts() == {"malformed": 1, "invalid": 1, "none": 1}


@pytest.mark.parametrize("limit", [{"stop_at": 0}, {"most_bytes": 100}], ids=str)
@pytest.mark.parametrize("own_rules", [False, True])
def test_rule_checks_stop_early_too_and_the_rest_follows_on(limit, own_rules):
    rules = {"anti_king": True}
    boards = ["11" + "." * 14, "bad", SMALL] * 300
    items = [{"board": board, "ref": str(place)} for place, board in enumerate(boards)]
    if own_rules:
        items = [item | {"rules": rules} for item in items]
    batch = parse_job({"boards": items, "rules": None if own_rules else rules})
    rows = list(judge_chunk(batch, items).rows())
    assert [row.ref for row in rows] == [str(place) for place in range(900)]
    assert [row.index for row in rows if row.error] == list(range(1, 900, 3))
    assert rows[897].conflicts == validate(boards[897], rules=rules).conflicts

    first = list(judge_chunk(batch, items, **limit).rows())
    assert 0 < len(first) < 300
    assert first == rows[: len(first)]


def test_many_single_boards_get_the_verdicts_that_each_gets_alone():
    jobs = [parse_job(board) for board in mixed_boards(40)]
    jobs[5] = parse_job(jobs[5].board, puzzle=jobs[6].board)
    together = [findings.verdict() for findings in judge_cases([(job.case, None) for job in jobs])]
    assert together == [validate(job) for job in jobs]
    assert [at for at, verdict in enumerate(together) if not verdict.valid] == [0, 5, 10, 20, 30]


def test_an_assembled_reply_is_the_same_as_a_validated_one():
    batch = parse_job({"boards": [CLASHING, PUZZLE], "check": "solutions"})
    for reply in (validate(CLASHING), *judge_chunk(batch, batch.boards).rows()):
        validated = type(reply).model_validate(reply.model_dump())
        assert (reply, repr(reply)) == (validated, repr(validated))
        assert pickle.loads(pickle.dumps(reply)) == reply.model_copy(deep=True) == validated


def test_a_chunk_full_of_conflicts_needs_little_more_memory_than_its_result():
    items = ["1" * 625, "." * 625] * 100
    batch = parse_job({"boards": items, "rules": {"anti_king": True, "anti_knight": True}})
    tracemalloc.start()
    table = judge_chunk(batch, items)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * sum(array.nbytes for array in table.clashes)
    assert table.problems() == list(range(0, 200, 2))
    (last,) = table.rows([198])
    assert last.conflicts == validate(items[198], rules=batch.rules).conflicts
