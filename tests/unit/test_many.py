"""Tests the containers that `validate_many` accepts, and the results that it returns."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from sudokuq import Job, MalformedJob, Unavailable, validate, validate_many
from sudokuq.store import result_chunks
from sudokuq.store.records import read_status
from tests.support.boards import CLASHING, PUZZLE, SMALL, SOLVED, mixed_boards

BOARDS, PUZZLES = [SOLVED, PUZZLE, CLASHING, SOLVED] * 5, [PUZZLE, PUZZLE, PUZZLE, CLASHING] * 5


def numbers(texts):
    """Convert 9×9 boards from text to an array with a row of 81 numbers for each."""
    return np.array([[int(digit) for digit in text.replace(".", "0")] for text in texts])


CONTAINERS = {
    "tuple": tuple,
    "generator": iter,
    "flat array": numbers,
    "square array": lambda texts: numbers(texts).astype(np.uint8).reshape(-1, 9, 9),
    "floats by column": lambda texts: np.asfortranarray(numbers(texts), np.float32),
    # Blanks become 81, which is out of range, and are then masked.
    "masked array": lambda texts: np.ma.masked_equal(
        numbers(texts) + 9 * (numbers(texts) == 0) * 9, 81
    ),
    "array of text": np.array,
    "list of arrays": lambda texts: list(numbers(texts)),
    "pandas": lambda texts: pd.Series(texts, index=range(len(texts), 0, -1)),
    "pandas frame": lambda texts: pd.DataFrame(numbers(texts)),
    "polars": pl.Series,
    "polars arrays": lambda texts: pl.Series(numbers(texts)),
    "arrow": pa.array,
    "arrow chunks": lambda texts: pa.chunked_array([numbers(texts).tolist()] * 1),
}


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_any_container_gives_the_same_rows_here_and_in_a_batch(container):
    expected = list(validate_many(BOARDS, PUZZLES))
    assert [row.solved for row in expected[:4]] == [True, False, False, False]
    assert list(validate_many(container(BOARDS), container(PUZZLES))) == expected
    assert list(validate_many(container(BOARDS), PUZZLES)) == expected
    assert list(validate_many(BOARDS, container(PUZZLES))) == expected
    assert list(validate_many(container(BOARDS), puzzle=PUZZLE))[:3] == expected[:3]
    batch = Job(boards=container(BOARDS), puzzles=container(PUZZLES))
    assert list(validate_many(batch.items())) == expected


@pytest.mark.parametrize("bad", [10, -1, 256 + 5, 5.5, np.nan, np.inf])
def test_a_bad_number_in_an_array_makes_only_its_row_malformed(bad):
    boards = numbers([SOLVED] * 3).astype(type(bad)).reshape(3, 9, 9)
    boards[1, 2, 6] = bad
    results = validate_many(boards)
    assert results.malformed.tolist() == (~results.solved).tolist() == [False, True, False]
    assert (results[1].error.message[:5], results[1].error.pointer) == ("r3c7:", "/board/2/6")
    assert validate_many(numbers([SOLVED] * 3), boards)[1].error.pointer == "/puzzle/2/6"


@pytest.mark.parametrize("shape", [(2, 80), (2, 3, 27), (2, 7, 7), (2, 1, 9, 9), (2, 0)])
def test_an_array_of_the_wrong_shape_is_malformed_row_by_row(shape):
    assert validate_many(np.ones(shape, int)).malformed.tolist() == [True, True]


@pytest.mark.parametrize("column", [list, pd.Series, pl.Series, pa.array])
def test_a_missing_board_is_malformed_and_a_missing_puzzle_is_none(column):
    results = validate_many(column([SOLVED, None, SOLVED]), column([None, PUZZLE, CLASHING]))
    assert [row.valid for row in results] == [True, None, False]


@pytest.mark.parametrize(
    ("args", "fields", "cause"),
    [
        ([SOLVED], {}, "must be a list of boards"),
        ([{"board": SOLVED}], {}, "must be a list of boards"),
        ([[SOLVED], PUZZLE], {}, "puzzles: must be a list"),
        ([[SOLVED] * 2, [PUZZLE]], {}, "2 boards, but 1 puzzles"),
        ([[SOLVED], [PUZZLE]], {"puzzle": PUZZLE}, "not both"),
        ([[SOLVED]], {"chek": "solutions"}, "unknown field 'chek'"),
    ],
)
def test_an_error_in_the_whole_call_is_raised(args, fields, cause):
    with pytest.raises(MalformedJob, match=cause):
        validate_many(*args, **fields)


def test_puzzles_needs_the_same_number_of_boards():
    with pytest.raises(MalformedJob, match="for one board, give puzzle"):
        validate(SOLVED, puzzles=[PUZZLE])
    with pytest.raises(MalformedJob, match="1 boards, but 2 puzzles"):
        Job.parse({"boards": [SOLVED], "puzzles": [PUZZLE] * 2})


def test_a_copy_of_the_puzzle_is_valid_and_not_solved_and_no_blanks_makes_it_invalid():
    counts = validate_many([PUZZLE, SOLVED], [PUZZLE] * 2).counts
    assert (counts.valid, counts.solved) == (2, 1)
    verdict = validate("1..." + SMALL[4:], rules={"no_blanks": True}, check="solutions")
    assert [dict(conflict) for conflict in verdict.conflicts] == [
        {"rule": "blank", "index": None, "value": None, "cells": [(0, 1), (0, 2), (0, 3)]}
    ]
    assert (verdict.valid, verdict.solutions) == (False, "one")


def test_results_are_arrays_rows_and_an_arrow_table():
    items = [SMALL, {"board": CLASHING, "ref": "r"}, "bad", "." * 625, PUZZLE]
    results = validate_many(items, check="solutions", rules={"no_blanks": True})
    assert results.valid.tolist() == results.solved.tolist() == [True] + [False] * 4
    assert results.malformed.tolist() == [False, False, True, False, False]
    assert results.solutions.tolist() == ["one", "none", None, "many", "one"]
    assert validate_many(items).solutions is None
    assert (results[-1], results[1:3]) == (list(results)[4], list(results)[1:3])
    assert results.index(results[3]) == 3
    with pytest.raises(IndexError):
        results[5]

    table = results.to_arrow()
    blank = dict.fromkeys(table.column_names)
    assert table.to_pylist() == [blank | row.model_dump(mode="json") for row in results]
    assert table.to_pandas().shape == pl.from_arrow(table).shape == (5, 9)


@pytest.mark.parametrize("nothing", [[], np.zeros((0, 9, 9))])
def test_no_boards_give_no_rows(nothing):
    results = validate_many(nothing, check="solutions")
    assert (list(results), results.counts.valid, len(results.to_arrow())) == ([], 0, 0)


def test_more_boards_than_a_batch_holds_take_little_more_memory_than_their_results():
    boards = np.tile(numbers(mixed_boards(1_000)).astype(np.uint8), (1_000, 1))
    validate_many(boards)
    tracemalloc.start()
    results = validate_many(boards)
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 3 * kept < 30 * len(boards)
    assert np.array_equal(results.problems(), np.arange(0, 1_000_000, 10))
    assert (results[999_990].index, results[999_990].conflicts) == (999_990, results[990].conflicts)


def test_a_rule_from_a_newer_release_raises_an_error_that_says_to_upgrade():
    results = validate_many([CLASHING])
    results.conflicts.heads["rule"] = 200
    with pytest.raises(Unavailable, match="upgrade"):
        result_chunks.unpack("a", result_chunks.pack(results), has_solutions=False)
    findings = r"[9,true,[[\"new\",0,null,[1]]]]"
    record = f'{{"v":1,"state":"done","attempts":1,"submitted":0,"findings":"{findings}"}}'
    assert read_status("a", record.replace("new", "row")).state == "done"
    with pytest.raises(Unavailable, match="upgrade"):
        read_status("a", record)


@pytest.mark.parametrize("form", [pd.Series.to_numpy, pd.Series.tolist, pd.Series.convert_dtypes])
def test_a_missing_puzzle_is_no_puzzle_in_whatever_pandas_gives(form):
    assert validate_many([SOLVED] * 2, form(pd.Series([PUZZLE, None]))).solved.all()


def test_text_may_come_as_bytes():
    assert validate_many(np.array([SOLVED, PUZZLE], "S")).solved.tolist() == [True, False]


@pytest.mark.parametrize("ref", [np.array([1, 2]), "\udc80"], ids=["array", "not Unicode"])
def test_an_invalid_ref_makes_only_its_row_malformed(ref):
    results = validate_many([{"board": SOLVED, "ref": ref}, SOLVED])
    assert results.to_arrow()["valid"].to_pylist() == [None, True]


@pytest.mark.parametrize("hole", [0, None])
def test_lists_of_one_length_read_alike_with_and_without_nulls(hole):
    rows = [[1, 2, 3, 4], [3, 4, 1, 2], [2, 1, 4, 3], [4, 3, 2, hole]]
    column = pa.array([rows, rows[::-1], *[None] * (hole is None)])
    column = column.cast(pa.list_(pa.list_(pa.int8(), 4), 4))
    expected = [*validate_many(column.to_pylist()[1:])]
    for form in (column, pa.chunked_array([column]), pl.from_arrow(column)):
        assert [*validate_many(form[1:])] == expected
