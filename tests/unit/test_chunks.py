"""Cutting a batch into chunks, and reading them back."""

import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sudokuq import MalformedJob, validate_many
from sudokuq.models import parse_job
from sudokuq.models.job import MAX_ITEM_BYTES
from sudokuq.store import chunks
from sudokuq.store.migration import without_oversize_items
from sudokuq.store.submissions import make_submission
from tests.support.boards import CLASHING, PUZZLE, SMALL, SOLVED


def rows_of(items):
    batch = parse_job({"boards": items})
    stored = [item for chunk in make_submission(batch).chunks for item in chunks.parse(chunk.text)]
    return list(validate_many(stored))


@given(
    st.lists(st.sampled_from([SOLVED, PUZZLE, CLASHING]), min_size=1, max_size=3),
    st.integers(0, 80),
    st.sampled_from(["0", "9", ".", ":", "/", "A", " ", ",", '"', "é", "", "11"]),
    st.sampled_from([None, "987654321"]),
)
def test_a_chunk_of_bare_boards_reads_as_its_items_do(boards, at, mark, symbols):
    boards[-1] = boards[-1][:at] + mark + boards[-1][at + 1 :]
    items = chunks.read(chunks.as_json(boards), symbols)
    assert [*validate_many(items, symbols=symbols)] == [*validate_many(boards, symbols=symbols)]


def test_an_item_over_the_limit_is_an_error_in_its_own_row_and_keeps_its_ref():
    fits, over = [{"board": "x" * (MAX_ITEM_BYTES - 22 + more), "ref": "r"} for more in (0, 1)]
    rows = rows_of([SMALL, fits, over, SMALL])
    assert [row.valid for row in rows] == [True, None, None, True]
    assert "characters long" in rows[1].error.message
    assert rows[2].error.message == "this item is 1,048,577 bytes as JSON; the limit is 1 MiB"
    assert (rows[2].error.code, rows[2].ref) == ("malformed", "r")


@pytest.mark.parametrize(
    "item",
    [
        [10**5_000] * 16,
        -(10**5_000),
        {"rules": {"box": [10**5_000, 2]}, "board": SMALL},
        {"board": SMALL, "rules": {"regions": [10**5_000] * 16}},
    ],
    ids=["cell", "board", "box", "label"],
)
def test_a_number_too_long_for_python_spoils_only_its_own_row(item):
    first, spoiled, last = rows_of([SMALL, item, SMALL])
    assert (first.valid, spoiled.error.code, last.valid) == (True, "malformed", True)


def test_a_batchs_shared_fields_have_the_same_limit():
    padded = [" " * 70_000 + cell for cell in SMALL]
    with pytest.raises(MalformedJob, match="over 1 MiB"):
        make_submission(parse_job({"boards": [SMALL], "puzzle": padded}))


def test_no_item_is_written_more_than_twice():
    class Counted:
        times = 0

        def tolist(self):
            Counted.times += 1
            return "x" * 10_000_000

    items = [{"board": SOLVED}] * 3_999 + [{"board": Counted(), "rules": {}}]
    submission = make_submission(parse_job({"boards": items}))
    assert (Counted.times, submission.boards) == (2, 4_000)
    assert len(submission.chunks) <= 3


@pytest.mark.parametrize("check", ["rules", "solutions"])
@pytest.mark.parametrize("item", [SMALL, {"board": "1" * 625, "rules": {"anti_king": True}}])
def test_the_largest_batch_is_a_few_hundred_chunks(check, item):
    batch = parse_job({"boards": [item] * 99_000, "check": check})
    cut = make_submission(batch).chunks
    assert len(cut) <= 400
    assert max(len(chunk.text) for chunk in cut) < 2**19
    assert [len(json.loads(chunk.text)) for chunk in cut[-2:]] == [c.boards for c in cut[-2:]]


def test_a_batch_far_over_the_limit_is_refused_without_being_written_whole():
    tracemalloc.start()
    with pytest.raises(MalformedJob, match="64 MiB"):
        make_submission(parse_job({"boards": ["." * 20_000] * 100_000}))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * 2**20


TRICKY = st.text('[]{},"\\: x', max_size=6)
VALUES = st.recursive(
    TRICKY | st.integers(),
    lambda some: st.lists(some) | st.dictionaries(TRICKY, some),
    max_leaves=8,
)


@given(st.lists(VALUES, max_size=3), VALUES, st.lists(VALUES, max_size=3))
def test_an_oversize_item_stored_in_format_1_is_found_without_parsing(before, inner, after):
    oversize = [inner, "[" * MAX_ITEM_BYTES, inner]
    chunk = chunks.as_json([*before, oversize, *after])
    placeholder = json.loads(chunks.oversize_placeholder(len(chunks.as_json(oversize))))
    assert json.loads(without_oversize_items(chunk)) == [*before, placeholder, *after]
